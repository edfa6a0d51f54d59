package v8

import "cairn/engine/arch"

// processor is the one whose frames and generated code this package knows. On any other, it reads nothing and says so.
var processor = arch.AMD64
