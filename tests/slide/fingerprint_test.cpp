#include "input/fingerprint.h"

#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/scratch_folder.h"

namespace slidemill::test {
namespace {

using namespace std::string_literals;

void Save(const Path& path, const std::string& bytes) { std::ofstream(path, std::ios::binary) << bytes; }

// The preamble, and the elements StudyInstanceUID and SeriesInstanceUID.
std::string Dicom(char series, const std::string& pixels) {
  return std::string(128, '\0') + "DICM" + "\x20\0\x0d\0UI\4\0"s + "1.22" + "\x20\0\x0e\0UI\4\0"s + "1.2" + series +
         pixels;
}

TEST(Fingerprint, CoversTheFolderOfAMiraxSlide) {
  const ScratchFolder folder;
  MakeFolder(folder.path / "a");
  Save(folder.path / "a.mrxs", "a thumbnail");
  Save(folder.path / "a/Data0000.dat", "pixels");
  const std::string stored = FingerprintOf(folder.path / "a.mrxs");
  Save(folder.path / "a/notes.txt", "no part of it");
  EXPECT_TRUE(HasFingerprint(folder.path / "a.mrxs", stored));
  Save(folder.path / "a/Data0000.dat", "others");
  EXPECT_FALSE(HasFingerprint(folder.path / "a.mrxs", stored));
}

TEST(Fingerprint, CoversTheFilesOfADicomSeriesAndNoOthers) {
  const ScratchFolder folder;
  Save(folder.path / "a.dcm", Dicom('1', "a label"));
  Save(folder.path / "b.dcm", Dicom('1', "level 0"));
  const std::string stored = FingerprintOf(folder.path / "a.dcm");
  Save(folder.path / "c.dcm", Dicom('2', "another slide"));
  EXPECT_TRUE(HasFingerprint(folder.path / "a.dcm", stored));
  Save(folder.path / "b.dcm", Dicom('1', "scanned again"));
  EXPECT_FALSE(HasFingerprint(folder.path / "a.dcm", stored));
}

}  // namespace
}  // namespace slidemill::test
