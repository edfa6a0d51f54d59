package unwind

import (
	"errors"
	"fmt"
)

// The kinds of failure, for [errors.Is]. The error itself says more.
var (
	ErrOutermost   = errors.New("this is the outermost frame")
	ErrNoInfo      = errors.New("there is no unwind information")
	ErrBadInfo     = errors.New("the unwind information cannot be used")
	ErrBadFrame    = errors.New("the stack is damaged")
	ErrMemory      = errors.New("memory cannot be read") // It also wraps the accessor's error.
	ErrBadRegister = errors.New("there is no such register")
	ErrLost        = errors.New("the register's value is not known in this frame")
	ErrReadOnly    = errors.New("the target cannot be changed")
)

// failure is an error of a kind, in its own words.
type failure struct {
	kind, cause error
}

func (f *failure) Error() string   { return f.cause.Error() }
func (f *failure) Unwrap() []error { return []error{f.kind, f.cause} }

func fail(kind error, format string, args ...any) error {
	return &failure{kind, fmt.Errorf(format, args...)}
}

func unreadable(err error) error { return &failure{ErrMemory, err} }
