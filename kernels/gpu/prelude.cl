// What lets one source compile as both OpenCL C and CUDA. A work-group is a row of work-items, in a grid of groups.
#ifdef __OPENCL_VERSION__

#pragma OPENCL FP_CONTRACT OFF

#define KERNEL __kernel void
// PoCL 3.1 loses track of an array in local memory that is passed to a function that is not inlined.
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define SHARED __local  // declares an array in local memory
#define LOCAL __local   // points into one
#define CONSTANT(Type, name) __constant Type* name
#define FROM_CONSTANT(name) (*name)

#define ITEM ((int)get_local_id(0))
#define ITEMS ((int)get_local_size(0))
#define GROUP_X ((int)get_group_id(0))
#define GROUP_Y ((int)get_group_id(1))
#define GROUP_Z ((int)get_group_id(2))
#define GROUPS_X ((int)get_num_groups(0))
#define GROUPS_Y ((int)get_num_groups(1))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLL_FOR_TENSOR_CORES

// Adds the products of four unsigned and four signed bytes.
FUNCTION int AddProducts(uint values, uint weights, int sum) {
  const int4 products = convert_int4(as_uchar4(values)) * convert_int4(as_char4(weights));
  return sum + products.x + products.y + products.z + products.w;
}

FUNCTION uint MaxOfBytes(uint a, uint b) { return as_uint(max(as_uchar4(a), as_uchar4(b))); }

#else

#define KERNEL extern "C" __global__ void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define SHARED __shared__
#define LOCAL
#define CONSTANT(Type, name) const __grid_constant__ Type name
#define FROM_CONSTANT(name) name

#define ITEM ((int)threadIdx.x)
#define ITEMS ((int)blockDim.x)
#define GROUP_X ((int)blockIdx.x)
#define GROUP_Y ((int)blockIdx.y)
#define GROUP_Z ((int)blockIdx.z)
#define GROUPS_X ((int)gridDim.x)
#define GROUPS_Y ((int)gridDim.y)
#define BARRIER() __syncthreads()
#if __CUDA_ARCH__ >= 800
#define UNROLL_FOR_TENSOR_CORES _Pragma("unroll")
#else
#define UNROLL_FOR_TENSOR_CORES _Pragma("unroll 1")
#endif

#define atomic_add atomicAdd
#define atomic_min atomicMin
#define atomic_max atomicMax
#define atomic_or atomicOr

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

FUNCTION int clamp(int value, int low, int high) { return min(max(value, low), high); }

FUNCTION int AddProducts(uint values, uint weights, int sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(values), "r"(weights));
  return sum;
}

#define MaxOfBytes __vmaxu4

#endif

// Before a loop whose counter indexes an array, so that the array can lie in registers.
#define UNROLL _Pragma("unroll")

// The work-item's place along the first dimension of the whole grid.
#define GLOBAL_X (GROUP_X * ITEMS + ITEM)

// Grey images have 8 or, if `wide`, 16 bits. The test is the same for all work-items, and so costs next to nothing.
FUNCTION int Load(GLOBAL const uchar* image, int index, int wide) {
  return wide ? ((GLOBAL const ushort*)image)[index] : image[index];
}

FUNCTION int LoadClamped(GLOBAL const uchar* image, int x, int y, int width, int height, int wide) {
  return Load(image, clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1), wide);
}

FUNCTION void Store(GLOBAL uchar* image, int index, int wide, int value) {
  if (wide) {
    ((GLOBAL ushort*)image)[index] = (ushort)value;
  } else {
    image[index] = (uchar)value;
  }
}

// Rounded as the CPU rounds it. OpenCL's own may be off by three steps, which Tuckerman's test finds.
FUNCTION float ExactRoot(float square) {
  float root = sqrt(square);
  if (square == 0) return 0;
  while (fma(root, nextafter(root, INFINITY), -square) < 0) root = nextafter(root, INFINITY);
  while (fma(root, nextafter(root, 0.0F), -square) >= 0) root = nextafter(root, 0.0F);
  return root;
}

FUNCTION uchar MaskValue(bool is_set) { return is_set ? 255 : 0; }

FUNCTION bool IsInside(int x, int y, int width, int height) { return x >= 0 && y >= 0 && x < width && y < height; }

// The steps to a pixel's neighbours, of which the first four share an edge with it.
FUNCTION int StepX(int neighbour) { return (0x20202011 >> 4 * neighbour & 3) - 1; }
FUNCTION int StepY(int neighbour) { return (0x22001120 >> 4 * neighbour & 3) - 1; }
