// This program makes the calls that a producer, a consumer and a CI job make. Run it from the
// repository's root; docs/clients.md explains it.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/schema"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	address := cmp.Or(os.Getenv("REGISTRY_SERVER"), "127.0.0.1:50051")
	registry, err := client.New(address, client.WithToken(os.Getenv("REGISTRY_TOKEN")))
	if err != nil {
		return err
	}
	defer registry.Close()
	orders := client.Ref{Stream: "orders"} // the default branch

	// A producer looks up the schema that it was built with, and puts the id in each record.
	current, err := readSchema("examples/orders.json")
	if err != nil {
		return err
	}
	version, err := registry.Lookup(ctx, orders, current)
	if err != nil {
		return err
	}
	fmt.Printf("producer: writes %v with schema id %d\n", version.Ref, version.SchemaID)

	// A consumer declares what it reads, and fetches each record's schema by that id.
	reads := client.DeclareOptions{Fields: []string{"id", "value"}, Contact: "#billing"}
	if _, err := registry.DeclareConsumer(ctx, "billing", orders, reads); err != nil {
		return err
	}
	written, err := registry.Schema(ctx, version.SchemaID)
	if err != nil {
		return err
	}
	fmt.Printf("consumer: reads %d fields, with the key %v\n", len(written.Fields), written.KeyFieldNames)

	// A change of the key's type is refused, and the error has the findings.
	changed, err := readSchema("examples/orders-long-key.json")
	if err != nil {
		return err
	}
	_, err = registry.Register(ctx, orders, changed, client.RegisterOptions{})
	if refused, ok := errors.AsType[*client.RefusedError](err); ok {
		for _, finding := range refused.Findings {
			fmt.Println("refused:", finding.Rule, "at", finding.Path)
		}
		return nil
	}
	return err
}

func readSchema(path string) (*schema.Schema, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return schema.Parse(text)
}
