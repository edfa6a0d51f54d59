package target

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"cairn/assets/demo"
	"cairn/engine"
)

// openDemo opens the built-in crash, from a private folder that goes when the snapshot is closed.
func openDemo(ctx context.Context) (*engine.Snapshot, error) {
	folder, err := os.MkdirTemp("", "cairn-demo-")
	if err != nil {
		return nil, fmt.Errorf("the demo cannot be unpacked: %w", err)
	}
	remove := func() { _ = os.RemoveAll(folder) }
	var snapshot *engine.Snapshot
	if err = os.CopyFS(folder, demo.Files); err == nil {
		err = os.Chtimes(filepath.Join(folder, "shop"), time.Time{}, time.Now()) // Or its sources would seem to be newer.
	}
	if err == nil {
		snapshot, err = engine.Open(ctx, filepath.Join(folder, "core.gz"), engine.Options{
			SourceMap: []engine.PathMapping{{From: demo.Home, To: filepath.Join(folder, "source")}},
			OnClose:   remove,
		})
	}
	if err != nil {
		remove()
	}
	return snapshot, err
}
