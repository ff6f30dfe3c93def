.PHONY: build programs test test-short lint apidiff demo bench soak

# ARGS reaches the command, as in: make test ARGS='-run Gate'
ARGS =

build:
	go build -o bin/jobctl ./cmd/jobctl

# Gets the Nomad, Consul, Prometheus and Gitea versions that the tests run.
programs:
	go run ./internal/lab/cmd/install

# e2e runs alone, since it fills the machine by itself. The other packages mostly wait for their agents.
test: programs build
	go test -p 4 $$(go list ./... | grep -v '/e2e$$') $(ARGS)
	go test -timeout 30m ./e2e $(ARGS)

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
