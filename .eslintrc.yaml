root: true
extends: eslint:recommended
env: {browser: true, es2022: true}
