package mono

import (
	"errors"
	"path/filepath"
	"strings"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/runtimes/jit"
	"cairn/engine/internal/runtimes/mono/ecma"
)

// assembly is the files of one that the process has loaded.
type assembly struct {
	host    *jit.Host
	path    string
	data    []byte
	file    *ecma.Assembly // Nil where it is missing.
	symbols lazy.Value[symbolFile]
}

type symbolFile struct {
	ecma.Symbols // Nil where there is none.
	path         string
}

// mappedFile is where the process had the file of a MonoImage.
type mappedFile struct {
	image, start arch.Addr
	size         uint64
}

func (r *reader) listMapped() (files []mappedFile) {
	for image := range r.images() {
		files = append(files, mappedFile{image.Addr, image.Pointer("raw_data"), image.Uint("raw_data_len")})
	}
	return files
}

var errOtherAssembly = errors.New("it is another build than the one that ran")

// assembly finds the file of a MonoImage, in the snapshot or else on disk.
func (rt *Runtime) assembly(handle arch.Addr) *assembly {
	return rt.assemblies.Get(handle, func() *assembly {
		r := rt.reader()
		image := r.At(handle, "MonoImage")
		a, id := &assembly{host: rt.host, path: r.text(image, "name")}, r.text(image, "guid")
		if image.Flag("dynamic") || r.Err != nil {
			return a
		}
		parse := func(_ string, data []byte) error {
			file, err := ecma.ParseAssembly(data)
			if err == nil && file.ID() != id {
				err = errOtherAssembly
			}
			if err == nil {
				a.data, a.file = data, file
			}
			return err
		}
		if held, size := rt.host.Memory.Held(image.Pointer("raw_data")), image.Uint("raw_data_len"); uint64(len(held)) >= size && parse("", held[:size]) == nil {
			return a
		}
		if !rt.host.Use(parse, a.path) {
			rt.host.Report("The assembly %s is missing, so its methods go by their tokens, and have no lines or locals.", a.path)
		}
		return a
	})
}

// OpenFiles is for stack.FileUser. Any assembly may hold the names of a value's class.
func (rt *Runtime) OpenFiles() {
	for image := range rt.reader().images() {
		a := rt.assembly(image.Addr)
		a.symbols.Get(a.findSymbols)
	}
}

func (a *assembly) findSymbols() (found symbolFile) {
	parse := func(path string, data []byte) (err error) {
		found.Symbols, err = a.file.ParseSymbols(data)
		found.path = path
		return err
	}
	if a.file != nil && parse(a.path, a.file.EmbeddedPDB()) != nil {
		a.host.Use(parse, strings.TrimSuffix(a.path, filepath.Ext(a.path))+".pdb", a.path+".mdb")
	}
	return found
}

type methodSymbols struct {
	ecma.MethodSymbols
	known bool // There is a symbol file, and its part for the method is whole.
}

func (a *assembly) methodSymbols(method ecma.Token) methodSymbols {
	file := a.symbols.Get(a.findSymbols)
	if file.Symbols == nil {
		return methodSymbols{}
	}
	symbols, err := file.Method(method)
	if err != nil {
		a.host.Report("The symbol file %s is cut short or damaged, so some methods have no lines or names of locals.", file.path)
	}
	return methodSymbols{symbols, err == nil}
}
