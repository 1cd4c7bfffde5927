package client_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/schema"
)

// A consumer follows one branch's head, and replays when it is told to.
func Example() {
	ctx := context.Background()
	registry, err := client.New(address)
	if err != nil {
		panic(err)
	}
	defer registry.Close()
	clicks := client.Ref{Stream: "clicks"} // the default branch, and no other
	first := &schema.Schema{Fields: []schema.Field{{Name: "id", FieldSchema: schema.FieldSchema{Type: schema.Long}}}}
	if _, err := registry.Register(ctx, clicks, first, client.RegisterOptions{AllowMissing: true}); err != nil {
		panic(err)
	}

	for head, err := range registry.Follow(ctx, clicks) {
		if err != nil {
			panic(err)
		}
		fmt.Println(head.Ref, "replay:", head.ReplayRequired)
		if head.ReplayRequired {
			break // where a real consumer would drop its state, and read the stream from its start
		}

		// Meanwhile, an admin gives the stream a key.
		head.Schema.KeyFieldNames = []string{"id"}
		reset := client.ResetOptions{Schema: head.Schema, Acknowledge: []string{"KEY_FIELDS_CHANGED"}, Reason: "Partition by id"}
		if _, err := registry.Reset(ctx, head.Ref, reset); err != nil {
			panic(err)
		}
	}
	// Output:
	// clicks@master:1 replay: false
	// clicks@master:2 replay: true
}

// A producer registers its schema when it starts, and a consumer looks it up by the id in a record.
func ExampleClient_Register() {
	ctx := context.Background()
	registry, err := client.New(address)
	if err != nil {
		panic(err)
	}
	defer registry.Close()

	payments := &schema.Schema{
		Fields:        []schema.Field{{Name: "id", FieldSchema: schema.FieldSchema{Type: schema.Long}}},
		KeyFieldNames: []string{"id"},
	}
	result, err := registry.Register(ctx, client.Ref{Stream: "payments"}, payments, client.RegisterOptions{AllowMissing: true, Reuse: true})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Version.Ref)

	found, err := registry.Schema(ctx, result.Version.SchemaID)
	if err != nil {
		panic(err)
	}
	fmt.Println(found.KeyFieldNames)
	// Output:
	// payments@master:1
	// [id]
}

// A change that was fine on a branch still passes the gate when it is merged.
func ExampleClient_Merge() {
	ctx := context.Background()
	registry, err := client.New(address)
	if err != nil {
		panic(err)
	}
	defer registry.Close()
	first := &schema.Schema{Fields: []schema.Field{{Name: "id", FieldSchema: schema.FieldSchema{Type: schema.Long}}}}
	master, err := registry.Register(ctx, client.Ref{Stream: "refunds"}, first, client.RegisterOptions{AllowMissing: true})
	if err != nil {
		panic(err)
	}

	dev, err := registry.CreateBranch(ctx, master.Version.Ref, "dev")
	if err != nil {
		panic(err)
	}
	dev.Version.Schema.KeyFieldNames = []string{"id"}
	dev, err = registry.Reset(ctx, dev.Version.Ref, client.ResetOptions{Schema: dev.Version.Schema, Acknowledge: []string{"KEY_FIELDS_CHANGED"}, Reason: "Try a key"})
	if err != nil {
		panic(err)
	}

	_, err = registry.Merge(ctx, dev.Version.Ref, client.MergeOptions{})
	if refused, ok := errors.AsType[*client.RefusedError](err); ok {
		fmt.Println(refused.Branch, refused.Findings.Rules(schema.Gated))
	}
	// Output: master [KEY_FIELDS_CHANGED]
}

// A producer looks its schema up at start, and needs no right to change it.
func ExampleClient_Lookup() {
	ctx := context.Background()
	registry, err := client.New(address)
	if err != nil {
		panic(err)
	}
	defer registry.Close()
	visits := client.Ref{Stream: "visits"}
	id := schema.Field{Name: "id", FieldSchema: schema.FieldSchema{Type: schema.Long}}
	page := schema.Field{Name: "page", FieldSchema: schema.FieldSchema{Type: schema.String, Nullable: true}}
	first, second := &schema.Schema{Fields: []schema.Field{id}}, &schema.Schema{Fields: []schema.Field{id, page}}
	for _, s := range []*schema.Schema{first, second} {
		if _, err := registry.Register(ctx, visits, s, client.RegisterOptions{AllowMissing: true}); err != nil {
			panic(err)
		}
	}

	found, err := registry.Lookup(ctx, visits, second)
	if err != nil {
		panic(err)
	}
	fmt.Println(found.Ref)

	if _, err := registry.Revert(ctx, found.Ref, client.RevertOptions{To: 1, Reason: "It was never deployed"}); err != nil {
		panic(err)
	}
	_, err = registry.Lookup(ctx, visits, second)
	fmt.Println(errors.Is(err, client.ErrRetracted))
	// Output:
	// visits@master:2
	// true
}

// A consumer declares what it reads whenever it starts. Nobody can then drop that by mistake.
func ExampleClient_DeclareConsumer() {
	ctx := context.Background()
	registry, err := client.New(address)
	if err != nil {
		panic(err)
	}
	defer registry.Close()
	invoices := client.Ref{Stream: "invoices"}
	total := schema.Field{Name: "total", FieldSchema: schema.FieldSchema{Type: schema.Long}}
	if _, err := registry.Register(ctx, invoices, &schema.Schema{Fields: []schema.Field{total}}, client.RegisterOptions{AllowMissing: true}); err != nil {
		panic(err)
	}

	if _, err := registry.DeclareConsumer(ctx, "billing", invoices, client.DeclareOptions{Fields: []string{"total"}, Contact: "#billing"}); err != nil {
		panic(err)
	}

	findings, err := registry.Check(ctx, invoices, &schema.Schema{}, client.CheckOptions{AllowRemoval: true})
	if err != nil {
		panic(err)
	}
	fmt.Println(findings[0].Rule, findings[0].Message)
	// Output: CONSUMER_BROKEN billing (#billing) would break: the field is gone
}
