package grpcapi

import (
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/model"
)

// EventMessage returns an event as a watcher gets it.
func EventMessage(e model.Event) *pb.Event { return eventMessage(e) }
