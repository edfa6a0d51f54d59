package hotspot

import (
	"bytes"
	"errors"

	"cairn/engine/arch"
	"cairn/engine/internal/base/lazy"
	"cairn/engine/internal/capture/memory"
)

// withArchives gives the process's memory, and the read-only part of its class data archive where a snapshot has left that out
// as a mapped file. The names and bytecode of the library's classes lie there.
func (rt *Runtime) withArchives() *memory.Space {
	var files lazy.Map[string, []byte]
	space := *rt.Memory
	space.FromFile = func(region *memory.Region, addr arch.Addr) []byte {
		data := rt.Memory.FromFile(region, addr)
		if data != nil || region.Path == "" || rt.archive == nil || !rt.archive.shared.has(addr) {
			return data
		}
		data = files.Get(region.Path, func() []byte { return rt.openArchive(region.Path) })
		return data[min(region.Offset+uint64(addr-region.Start), uint64(len(data))):]
	}
	return &space
}

// archive is what the JVM remembers of the archive that it mapped.
type archive struct {
	shared span
	header []byte // The start of its copy of the file's header, as far as that stays the same in memory.
}

func (r *reader) readArchive() *archive {
	a := &archive{shared: span{r.static("MetaspaceObj::_shared_metaspace_base"), r.static("MetaspaceObj::_shared_metaspace_top")}}
	header := r.At(r.static("FileMapInfo::_current_info"), "FileMapInfo").Follow("_header", "FileMapHeader")
	regions := "_regions[0]"
	if r.release < 21 {
		regions = "_space[0]"
	}
	// The first region's checksum covers its contents. The regions' sizes follow from all that is in them.
	a.header = r.Bytes(header.Addr, uint64(header.Place(regions)-header.Addr)+4)
	if r.Err != nil {
		return nil
	}
	return a
}

func (rt *Runtime) openArchive(path string) (contents []byte) {
	found := rt.Use(func(_ string, data []byte) error {
		if !bytes.HasPrefix(data, rt.archive.header) {
			return errors.New("it is not the class data archive that the JVM had mapped")
		}
		contents = data
		return nil
	}, path)
	if !found {
		rt.Report("Frames and objects of the library's classes cannot be read without the class data archive %s.", path)
	}
	return contents
}
