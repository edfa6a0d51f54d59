version: "2"
linters:
  enable: [copyloopvar, errorlint, intrange, nilerr, unconvert, usetesting, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    errcheck:
      # A bufio.Writer keeps its first error for Flush.
      exclude-functions: ["(*bufio.Writer).Write", "(*bufio.Writer).WriteString"]
