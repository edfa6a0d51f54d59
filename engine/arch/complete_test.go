package arch_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cairn/engine/arch"
	"cairn/engine/internal/base/number"
)

// source parses the product's files under a folder.
func source(t *testing.T, root string) (*token.FileSet, map[string]*ast.File) {
	positions, files := token.NewFileSet(), map[string]*ast.File{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			files[path], err = parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return positions, files
}

// processors finds the literal that describes each, by its variable's name.
func processors(t *testing.T) map[string]*ast.CompositeLit {
	found := map[string]*ast.CompositeLit{}
	_, files := source(t, ".")
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if spec, is := node.(*ast.ValueSpec); is && len(spec.Values) == 1 && strings.HasPrefix(types.ExprString(spec.Values[0]), "&Arch{") {
				found[spec.Names[0].Name] = spec.Values[0].(*ast.UnaryExpr).X.(*ast.CompositeLit)
			}
		}
	}
	if len(found) != len(arch.All) {
		t.Fatalf("%d processors are described, and All lists %d", len(found), len(arch.All))
	}
	return found
}

func keyed(literal *ast.CompositeLit) map[string]ast.Expr {
	values := map[string]ast.Expr{}
	for _, element := range literal.Elts {
		if pair, is := element.(*ast.KeyValueExpr); is {
			values[types.ExprString(pair.Key)] = pair.Value
		}
	}
	return values
}

// A field that is left out would be zero, which is some other processor's answer.
func TestEveryFactIsStated(t *testing.T) {
	var check func(path string, literal *ast.CompositeLit, record reflect.Type)
	check = func(path string, literal *ast.CompositeLit, record reflect.Type) {
		stated := keyed(literal)
		for field := range record.Fields() {
			inner, isLiteral := stated[field.Name].(*ast.CompositeLit)
			if stated[field.Name] == nil {
				t.Errorf("%s.%s is not stated", path, field.Name)
			} else if isLiteral && field.Type.Kind() == reflect.Struct && !field.Anonymous {
				check(path+"."+field.Name, inner, field.Type)
			}
		}
	}
	for name, literal := range processors(t) {
		check(name, literal, reflect.TypeFor[arch.Arch]())
	}
}

func TestFactsAgree(t *testing.T) {
	for _, a := range arch.All {
		unknown := func(reg arch.Reg) bool { return a.Register(reg) == nil }
		for fact, holds := range map[string]bool{
			"PC, SP, FP and Return": !slices.ContainsFunc([]arch.Reg{a.PC, a.SP, a.FP, a.Return}, unknown),
			"Syscall.Instructions":  len(a.Syscall.Instructions) > 0 && !unknown(a.Syscall.Result),
			"Syscall.Arguments":     !slices.ContainsFunc(a.Syscall.Arguments, unknown) && (a.Syscall.Arguments == nil || a.Syscall.Names != ""),
			"X87":                   a.X87 == (a.LongDouble == number.Extended),
			"Thumb":                 a.Thumb == (a.CodeMask&1 == 0),
			"Trampolines":           len(a.Trampolines) > 0,
		} {
			if !holds {
				t.Errorf("%s: %s does not fit the other facts", a.Name, fact)
			}
		}
	}
}

// Elsewhere, a processor is named only in tables that list them all, and in decoders.
func TestEveryTableIsComplete(t *testing.T) {
	all, tables := processors(t), 0
	positions, files := source(t, "../..")
	for path, file := range files {
		folder, stem := filepath.Base(filepath.Dir(path)), strings.TrimSuffix(filepath.Base(path), ".go")
		isDecoder := folder == "exidx" || strings.HasPrefix(stem, "x86") ||
			slices.ContainsFunc(arch.All, func(a *arch.Arch) bool { return strings.HasPrefix(stem, a.Name) })
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.CompositeLit:
				if node.Type == nil || !strings.HasPrefix(types.ExprString(node.Type), "map[*arch.Arch]") || node.Elts == nil {
					return true
				}
				tables++
				for name := range all {
					if keyed(node)["arch."+name] == nil {
						t.Errorf("%v: the table has no entry for %s", positions.Position(node.Pos()), name)
					}
				}
				return false
			case *ast.BasicLit:
				if folder != "arch" && slices.ContainsFunc(arch.All, func(a *arch.Arch) bool { return node.Value == `"`+a.Name+`"` }) {
					t.Errorf("%v: %s is a case of its own; make that a fact in Arch", positions.Position(node.Pos()), node.Value)
				}
			case *ast.SelectorExpr:
				text := types.ExprString(node)
				if !isDecoder && folder != "arch" && (all[strings.TrimPrefix(text, "arch.")] != nil || strings.HasPrefix(text, "elf.EM_")) {
					t.Errorf("%v: %s is a case of its own; make that a fact in Arch", positions.Position(node.Pos()), text)
				}
			}
			return true
		})
	}
	if tables == 0 {
		t.Error("no table of decoders was found")
	}
}
