# The tools are pinned under tools/, and built by the go command when first used.
tool = go tool -modfile=tools/$(1)/go.mod $(1)

.PHONY: build test race node-client python-client pipeline pgbouncer faults fuzz lint compatible snapshot release-api format generate docs

build: ## Build bin/registry
	go build -o bin/registry ./cmd/registry

test: ## Run the tests
	go test ./...

# The pipeline's tests spend their time in Java, and reach no Go code that the others do not.
# These make the largest calls, and the detector slows SQLite until their commits near the store's deadline.
SIZE_TESTS = Fits?AStockClient|TestTheMostValuesThatFitASchema|TestASearchThatFindsLittle|TestScripts/warehouse
race: ## Run the tests under the race detector
	go test -race -timeout 20m -skip '$(SIZE_TESTS)' $$(go list ./... | grep -v /pipelinetest)

node-client: ## Install the JavaScript clients, for the tests that use them
	cd internal/api/confluent/testdata/node && npm ci --ignore-scripts --no-audit --no-fund
	cd examples/node && npm ci --ignore-scripts --no-audit --no-fund

PYTHON_TOOLS = examples/foundry/.venv/bin
python-client: ## Install Foundry's Python SDK, for the tests that use it, with a linter and a type checker
	python3 -m venv examples/foundry/.venv
	$(PYTHON_TOOLS)/pip install --quiet --requirement examples/foundry/requirements.txt --requirement tools/python/requirements.txt

pipeline: ## Fetch Kafka and Debezium with Maven, for the tests that run a real pipeline
	cd internal/testkit/pipelinetest/testdata/java && rm -rf target && \
		mvn --batch-mode --quiet dependency:copy-dependencies -DoutputDirectory=target/lib && \
		javac -Xlint:all,-path -Werror -cp 'target/lib/*' -d target/classes *.java

pgbouncer: ## Run the store and service tests through pgbouncer in transaction mode
	REGISTRY_TEST_DATABASE= REGISTRY_TEST_PGBOUNCER=1 go test -count=1 ./internal/store ./internal/api/grpc ./internal/store/backup

SEED ?= 1
faults: ## Run the fault test for long; try other values of SEED
	go test -count=1 -v -timeout 30m ./internal/testkit/faulttest -faults 200 -seed $(SEED)

fuzz: ## Fuzz the readers
	go test -run '^$$' -fuzz FuzzJSON -fuzztime 5m ./schema
	go test -run '^$$' -fuzz FuzzYAML -fuzztime 5m ./schema
	go test -run '^$$' -fuzz FuzzSyntax -fuzztime 5m ./record
	go test -run '^$$' -fuzz FuzzImport -fuzztime 5m ./internal/convert
	go test -run '^$$' -fuzz FuzzUnmarshal -fuzztime 5m ./internal/wire

lint: python-client ## Run every static check
	go build ./...
	go vet ./...
	go mod tidy -diff
	$(call tool,golangci-lint) run ./...
	$(PYTHON_TOOLS)/ruff check examples/foundry
	$(PYTHON_TOOLS)/ruff format --check examples/foundry
	$(PYTHON_TOOLS)/mypy --strict examples/foundry
	$(call tool,actionlint)
	$(call tool,buf) lint
	$(call tool,buf) format --diff --exit-code
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && $(call tool,buf) generate --output "$$fresh" && \
		{ diff -r gen "$$fresh/gen" || { echo 'gen/ is out of date: run make generate'; exit 1; }; }

PUBLIC = schema record client gen/streamschema/v1
RELEASES = internal/testkit/releasetest/testdata

compatible: ## Check that the protos and the exported Go names break no release
	for api in $(RELEASES)/*/api; do \
		$(call tool,buf) breaking --against $$api/protos.binpb && tools/apidiff/check $$api $(PUBLIC) || exit; \
	done

snapshot: ## Build the release's archives, checksums and Debian packages in dist/, and publish nothing
	$(call tool,goreleaser) release --snapshot --clean --parallelism 2

release-api: ## Record the protos and the exported Go names of the release NAME
	mkdir -p $(RELEASES)/$(or $(NAME),$(error give NAME=COMMIT))/api
	$(call tool,buf) build --exclude-source-info --output $(RELEASES)/$(NAME)/api/protos.binpb
	$(foreach p,$(PUBLIC),GOFLAGS=-trimpath $(call tool,apidiff) -w $(RELEASES)/$(NAME)/api/$(subst /,-,$(p)).export ./$(p) &&) true

format: ## Format Go and protobuf
	$(call tool,golangci-lint) fmt
	$(call tool,buf) format --write

generate: ## Regenerate gen/ from proto/
	$(call tool,buf) generate

docs: ## Regenerate the manual's rule tables
	REGISTRY_TEST_UPDATE=1 go test -count=1 -p 1 -run TestTheManualLists ./schema ./internal/compat
