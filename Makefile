PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^ *Version = "\(.*\)"/\1/p' FyneApp.toml)
ARCH := $(shell go env GOARCH)
BUILD = go build -trimpath -ldflags '-s -w $(LINK)'
WINDOW := libexec/cairn/cairn
PACKAGES := ./... ./testdata/lab ./testdata/inspect ./testdata/step
LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
FYNE := fyne.io/tools/cmd/fyne@v1.7.4
ROOT = $(DESTDIR)$(PREFIX)

# The property tests draw the same cases in every run, unless told otherwise.
export RAPID_SEED ?= 1

.PHONY: cairn run headless test test-versions soak lint bench fuzz install uninstall package clean

# Without animations, an idle window takes no CPU.
cairn:
	@.ci/packages build
	$(BUILD) -tags no_animations -o cairn .

run: cairn
	./cairn demo

# One static file with no window, to copy to a server.
headless:
	CGO_ENABLED=0 GOARCH=$(ARCH) $(BUILD) -tags headless -o dist/cairn-headless-$(ARCH) .

# Opening any target starts goroutines, so every test runs under the race detector. The tag ci leaves out
# Fyne's OpenGL driver, which would be compiled again for that; the window's tests then run with it.
# CAPPED are held to a cap on resident memory, which the detector's own would pass.
CAPPED := ^Test(Mutations|CutAtEveryPage)$$
test:
	@.ci/packages build test
	GORACE=atexit_sleep_ms=0 go test -race -tags ci -timeout 30m -skip '$(CAPPED)' $(PACKAGES)
	go test -timeout 30m -run '$(CAPPED)' ./app/cli
	go test -timeout 30m ./ui/...

# Runtimes in the versions that Debian lacks, from conda-forge. Such tests have the tag versions, and names that begin with TestVersions.
test-versions:
	@.ci/packages build test
	go test -tags versions -timeout 30m -run '^TestVersions' ./engine/internal/runtimes/... ./engine/internal/heap ./engine/internal/diagnose

# Snapshots of busy programs at whatever moments they fall on. No seed repeats those, so they are apart from the tests that a change must pass.
soak:
	@.ci/packages build test
	go test -tags versions,soak -timeout 60m -run '^TestSoak' $(PACKAGES)

lint:
	@.ci/packages build
	@unformatted=$$(gofmt -l .) && test -z "$$unformatted" || { echo "Run gofmt on: $$unformatted"; exit 1; }
	go vet -tags versions,soak $(PACKAGES)
	CGO_ENABLED=0 GOARCH=arm64 go vet -tags headless .
	go run $(LINT) run --build-tags versions,soak $(PACKAGES)

bench:
	@.ci/packages build bench
	go test -run '^$$' -bench . -timeout 60m $(PACKAGES)

# Runs each fuzz target in turn.
FUZZTIME ?= 1m
fuzz:
	@.ci/packages build test
	@set -e; for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1x $$package; \
		done; \
	done

# The installed command is the headless build, which starts sooner, and hands over to the other when a window is asked for.
install: private LINK := -X cairn/app/cli.windowProgram=../$(WINDOW)
install: cairn
	CGO_ENABLED=0 $(BUILD) -tags headless -o dist/command .
	install -Dm755 dist/command "$(ROOT)/bin/cairn"
	install -Dm755 cairn "$(ROOT)/$(WINDOW)"
	install -Dm644 assets/cairn.desktop "$(ROOT)/share/applications/cairn.desktop"
	install -Dm644 assets/cairn.svg "$(ROOT)/share/icons/hicolor/scalable/apps/cairn.svg"
	install -Dm644 assets/cairn-mime.xml "$(ROOT)/share/mime/packages/cairn.xml"
	install -Dm644 LICENSE "$(ROOT)/share/doc/cairn/copyright"
	cd "$(ROOT)/share" && install -d man/man1 bash-completion/completions zsh/site-functions fish/vendor_completions.d
	go run -trimpath ./app/cli/manual "$(ROOT)/share/man/man1"
	./cairn completion bash >"$(ROOT)/share/bash-completion/completions/cairn"
	./cairn completion zsh >"$(ROOT)/share/zsh/site-functions/_cairn"
	./cairn completion fish >"$(ROOT)/share/fish/vendor_completions.d/cairn.fish"
	@$(refresh-desktop)

uninstall:
	cd "$(ROOT)/share" && rm -rf ../bin/cairn ../$(dir $(WINDOW)) applications/cairn.desktop icons/hicolor/scalable/apps/cairn.svg mime/packages/cairn.xml \
		doc/cairn man/man1/cairn.1 man/man1/cairn-*.1 bash-completion/completions/cairn zsh/site-functions/_cairn fish/vendor_completions.d/cairn.fish
	@$(refresh-desktop)

# A package manager does this itself, and a machine with no desktop lacks the tools.
refresh-desktop = test -n "$(DESTDIR)" || { update-mime-database "$(ROOT)/share/mime"; update-desktop-database "$(ROOT)/share/applications"; } 2>/dev/null || true

package: cairn
	rm -rf dist
	$(MAKE) headless ARCH=amd64
	$(MAKE) headless ARCH=arm64
	$(MAKE) install DESTDIR=dist/deb PREFIX=/usr
	install -d dist/deb/DEBIAN
	sed 's/@VERSION@/$(VERSION)/; s/@ARCH@/$(ARCH)/' assets/debian-control >dist/deb/DEBIAN/control
	dpkg-deb --root-owner-group --build dist/deb dist/cairn_$(VERSION)_$(ARCH).deb
	install -d dist/fyne && cp --parents cairn main.go FyneApp.toml assets/cairn.png dist/fyne
	cd dist/fyne && go run $(FYNE) package --os linux --executable cairn && mv *.tar.xz ../cairn-$(VERSION)-$(ARCH).tar.xz
	rm -rf dist/deb dist/fyne dist/command

clean:
	rm -rf cairn dist
