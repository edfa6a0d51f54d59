package unwind_test

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/engine"
	"cairn/engine/arch"
	"cairn/engine/unwind"
	"cairn/testdata/inspect"
	"cairn/testdata/lab"
)

func TestCallersOfMissingCode(t *testing.T) {
	amd64, arm64 := lab.Machines[0], lab.Machines[2]
	arm64.Compiler = strings.TrimSuffix(arm64.Compiler, " -static")
	for _, build := range []struct {
		lab.Machine
		library, program string
	}{
		{amd64, "-O2", "-O0"}, {amd64, "-O2", "-O2"}, {amd64, "-O0", "-O0"}, {amd64, "-O0", "-O2 -fno-plt"},
		{amd64, "-O2", "-O2 -fno-omit-frame-pointer -fuse-ld=mold"}, {arm64, "-O2", "-O2"}, {arm64, "-O0", "-O0"},
	} {
		t.Run(build.Name+build.library+build.program, func(t *testing.T) {
			t.Parallel()
			library := lab.Build(t, "stacks/lost.c", build.Compiler+" -shared -fPIC -DLIBRARY "+build.library)
			command, options := []string{lab.Build(t, "stacks/lost.c", build.Compiler+" -g "+build.program, library)}, engine.Options{}
			if build.Emulator != "" {
				libc := strings.TrimSpace(lab.Run(t, "", build.Compiler, "-print-file-name=libc.so.6"))
				options.Sysroot = filepath.Dir(filepath.Dir(filepath.Clean(libc)))
				command = append([]string{"-L", options.Sysroot}, command...)
			}
			wants := map[string]string{"bare": "?", "roomy": "?", "gives up": "...abort ?", "calls back": "? back ?", "pointer": "?"}
			cores := map[string]string{}
			for how := range wants {
				cores[how] = build.Dump(t, append(command, how)...)
			}
			nested := build.Dump(t, append(command, "nested")...)
			lab.Run(t, "", "rm", library)
			// A frame within the library is either found, or said to be perhaps missing.
			if serve := inspect.Frame(t, inspect.Open(t, nested, options).Threads(), "serve"); serve.Index != 2 && !serve.AfterGap {
				t.Errorf("serve is frame %d, with no gap before it", serve.Index)
			}
			for how, want := range wants {
				inspect.Match(t, how, inspect.Functions(inspect.Open(t, cores[how], options).Threads()[0]), want+" serve main ... _start")
			}
		})
	}
}

func TestScalableVectors(t *testing.T) {
	arm64 := lab.Machines[2]
	exe := lab.Build(t, "stacks/scalable.c", arm64.Compiler+" -g -O2 -march=armv8-a+sve")
	for _, length := range []uint64{16, 64, 256} {
		core := arm64.Dump(t, "-cpu", fmt.Sprint("max,sve-default-vector-length=", length), exe)
		thread := inspect.Open(t, core, engine.Options{Executable: exe}).Threads()[0]
		inspect.Match(t, "by a guess", inspect.Functions(thread), "inner outer main ... _start")
		guessed := thread.Stack().Frame(1)

		// qemu does not record the length, so walk again with the note that the kernel would have written.
		registers := arch.Registers{Arch: arch.ARM64, Sets: []arch.RegisterSet{{Type: arch.SetSVE, Data: make([]byte, 16)}}}
		copy(registers.Sets[0].Data[8:], arch.ARM64.Encode(length, 2))
		err := thread.Unwind(func(cursor unwind.Cursor) error {
			vg, _ := registers.Word(arch.VG)
			if err := cursor.Assume(arch.VG, vg); err != nil {
				return err
			}
			err := cursor.Step()
			if cursor.SP() != guessed.SP || cursor.FoundBy() != unwind.ByCFI || !guessed.FoundBy.IsGuess() {
				t.Errorf("with %d bytes: SP %v by %v, and %v by %v", length, cursor.SP(), cursor.FoundBy(), guessed.SP, guessed.FoundBy)
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}

// behindClone gives the address that follows the system call in a static program's clone.
func behindClone(t *testing.T, exe string, a *arch.Arch, images *unwind.Images) (addresses []arch.Addr) {
	file, err := elf.Open(exe)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, _ := file.Symbols()
	for _, symbol := range symbols {
		code, start := make([]byte, symbol.Size), arch.Addr(symbol.Value&a.CodeMask)
		if symbol.Name != "__clone" && symbol.Name != "__clone3" || images.ReadMemory(start, code) != nil {
			continue
		}
		for _, call := range a.Syscall.Instructions {
			if i := bytes.Index(code, []byte(call)); i >= 0 {
				addresses = append(addresses, start.Add(int64(i+len(call))))
				break
			}
		}
	}
	return addresses
}

func TestANewThreadIsWhole(t *testing.T) {
	for i, machine := range lab.Machines {
		t.Run(machine.Name, func(t *testing.T) {
			t.Parallel()
			a := arch.All[i]
			exe := lab.Build(t, "stacks/hard.c", machine.Compiler+" -static -pthread -w")
			imagesOf := func(path string) *unwind.Images {
				data, _ := os.ReadFile(path)
				image, err := unwind.ParseImage(data, nil, 0)
				if err != nil {
					t.Fatal(err)
				}
				return unwind.NewImages(image)
			}
			all := []*unwind.Images{imagesOf(exe)}
			if a != arch.ARM && a != arch.S390X && a != arch.PPC64LE { // There clone is known only by its name.
				lab.Run(t, "", strings.TrimSuffix(strings.Fields(machine.Compiler)[0], "gcc")+"strip", exe, "-o", exe+".stripped")
				all = append(all, imagesOf(exe+".stripped"))
			}
			addresses := behindClone(t, exe, a, all[0])
			if len(addresses) == 0 {
				t.Fatal("clone was not found")
			}
			for stripped, images := range all {
				for _, pc := range addresses {
					for _, result := range []uint64{0, 4242} {
						registers := map[arch.Reg]uint64{a.Return: uint64(addresses[0]), a.SP: 0x1000, a.Syscall.Result: result}
						registers[a.PC] = uint64(pc)
						cursor := unwind.New(a, images).Start(&unwind.Sample{Arch: a, Registers: registers, StackStart: 0x1000, Stack: slices.Repeat([]byte{7}, 512)})
						if err := cursor.Step(); errors.Is(err, unwind.ErrOutermost) != (result == 0) {
							t.Errorf("at %v with the result %d, stripped %d: %v", pc, result, stripped, err)
						}
					}
				}
			}
		})
	}
}
