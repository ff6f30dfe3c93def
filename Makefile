.PHONY: build programs test test-short lint apidiff demo bench soak

# ARGS reaches the command, as in: make test ARGS='-run Gate'
ARGS =

build:
	go build -o bin/jobctl ./cmd/jobctl

# Gets the Nomad, Consul, Prometheus and Gitea versions that the tests run.
programs:
	go run ./internal/lab/cmd/install

# One package at a time, since e2e fills the machine by itself. Building first still compiles in parallel.
test: programs build
	go test -p 1 -timeout 30m ./... $(ARGS)

# The tests that need no Nomad, Consul or Gitea.
test-short:
	go test -short ./... $(ARGS)

apidiff:
	.ci/apidiff

lint: apidiff
	go vet ./...
	golangci-lint run ./...
	actionlint $$(grep -rl --include='*.yml' --include='*.yaml' 'runs-on:' .github examples)

demo bench soak:
	@go run ./internal/lab/cmd/$@ $(ARGS)
