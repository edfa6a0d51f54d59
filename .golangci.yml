version: "2"
run:
  build-tags: [ci]
linters:
  enable: [copyloopvar, errorlint, intrange, nilerr, unconvert, usetesting, wastedassign]
  exclusions:
    presets: [std-error-handling]
