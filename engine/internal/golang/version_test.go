package golang

import (
	"testing"

	"github.com/go-delve/delve/pkg/goversion"
)

func TestUnknownReleasesAreRefused(t *testing.T) {
	for producer, known := range map[string]bool{"go1.12.3": false, "go1.22.1": true, "go1.26.0": true, "go1.99": false} {
		if err := checkVersion(goversion.ParseProducer("Go cmd/compile " + producer)); (err == nil) != known {
			t.Errorf("%s: %v", producer, err)
		}
	}
}
