//go:build ci

package ui

import "errors"

type display struct{}

func openDisplay() (*display, error) { return nil, errors.New("this build has no display driver") }
func (*display) dispatch(func())     {}
func (*display) rest(func() bool)    {}
