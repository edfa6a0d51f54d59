package glibc

import (
	"cairn/engine/arch"
	"cairn/engine/internal/capture/memory"
)

// Link is the public start of a struct link_map, which other C libraries have too.
type Link struct {
	At, Bias, Name, Dynamic arch.Addr
	Namespace               int

	next, previous arch.Addr
}

func readLink(space *memory.Space, at arch.Addr) Link {
	field := func(index int) arch.Addr { return space.Field(at, index) }
	return Link{At: at, Bias: field(0), Name: field(1), Dynamic: field(2), next: field(3), previous: field(4)}
}

// Links reads the loader's lists of modules from its struct r_debug. Since 2.35, version 2 of that leads on to each of dlmopen's.
func Links(space *memory.Space, debug arch.Addr) (links []Link) {
	const mostLinks, mostNamespaces, firstLink, nextList = 1 << 16, 16, 1, 5
	for namespace := 0; debug != 0 && namespace < mostNamespaces; namespace++ {
		var previous arch.Addr
		for at := space.Field(debug, firstLink); at != 0 && len(links) < mostLinks; {
			link := readLink(space, at)
			if link.previous != previous { // The list is damaged, or loops.
				break
			}
			link.Namespace = namespace
			links, previous, at = append(links, link), at, link.next
		}
		if version, _ := space.Uint(debug, 4); version < 2 {
			break
		}
		debug = space.Field(debug, nextList)
	}
	return links
}
