// Package pack is the format of one file that holds a core and all that it takes to read it: a tar in zstd,
// with a manifest, a sysroot and the core. docs/elsewhere.md describes it.
package pack

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"cairn/engine/internal/capture/target"
)

// The fixed names in a pack.
const (
	ManifestName = "cairn-pack.json"
	CoreName     = "core"
	Sysroot      = "sysroot"
)

// Version rises with any change that an older reader would misread.
const Version = 1

// Notice is what whoever passes a pack on should know.
const Notice = "It holds the program's memory, and any passwords, keys and personal data in that."

const maxManifest = 256 << 20

// Manifest says what a pack holds.
type Manifest struct {
	Version    int       `json:"version"`
	Notice     string    `json:"notice"`
	Executable string    `json:"executable,omitempty"`
	Host       string    `json:"host,omitempty"`
	Path       string    `json:"path,omitempty"` // Of the core on that host.
	Time       time.Time `json:"time"`
	Files      []File    `json:"files"`
}

// Role is what a file is for.
type Role string

// The roles of files.
const (
	Binary  Role = "binary"
	Debug   Role = "debug"
	Runtime Role = "runtime" // Such as an assembly.
	JITMap  Role = "jit-map"
	Natvis  Role = "natvis"
	Source  Role = "source"
)

// File is one file in a pack.
type File struct {
	Name     string   `json:"name"` // In the pack.
	Role     Role     `json:"role"`
	Path     string   `json:"path,omitempty"` // As the process knew it.
	BuildID  string   `json:"build_id,omitempty"`
	Size     int64    `json:"size"`
	Verified bool     `json:"verified,omitempty"` // It is known to be the binary that the process ran.
	Links    []string `json:"links,omitempty"`    // Its other names, by which gdb looks for it.

	Modified time.Time `json:"-"`
	Data     []byte    `json:"-"`
}

// InSysroot gives the name in a pack of a path on the process's machine.
func InSysroot(path string) string { return Sysroot + filepath.Clean("/"+path) }

// ReadManifest reads one of a version that is known.
func ReadManifest(path string) (*Manifest, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var manifest Manifest
	err = json.NewDecoder(io.LimitReader(file, maxManifest)).Decode(&manifest)
	switch {
	case manifest.Version > Version:
		return nil, fmt.Errorf("it is a pack of version %d, and this Cairn reads only version %d; use a newer one", manifest.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("it is a pack whose manifest is damaged: %w", err)
	case manifest.Version < 1:
		return nil, fmt.Errorf("it is a pack whose %s states no version", ManifestName)
	}
	return &manifest, nil
}

// Bundle says where the files are, once the pack lies in a folder. No name leads out of that.
func (m *Manifest) Bundle(dir string) *target.Bundle {
	bundle := &target.Bundle{Sysroot: filepath.Join(dir, Sysroot), Verified: map[string]string{}}
	for _, file := range m.Files {
		switch path := filepath.Join(dir, filepath.Clean("/"+file.Name)); {
		case file.Role == JITMap:
			bundle.JITMaps = append(bundle.JITMaps, path)
		case file.Role == Binary && file.Verified:
			bundle.Verified[file.Path] = path
		}
	}
	return bundle
}
