package rekey

import (
	"context"
	"fmt"
	"strings"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/pipeline/topic/changelog"
)

// An Outcome says how far a run has got.
type Outcome string

// The outcomes.
const (
	Planned Outcome = "planned"
	Refused Outcome = "refused"
	// Filling means that the stream has moved, and its consumers are not sent to the new topic yet.
	Filling Outcome = "filling"
	Moved   Outcome = "moved"
)

// A Result is what a run has done, or would. Its JSON is the command's. One that only finishes an earlier run has no From.
type Result struct {
	Outcome  Outcome `json:"outcome"`
	Stream   string  `json:"stream"`
	From     string  `json:"from,omitzero"`
	To       string  `json:"to"`
	Proposal int64   `json:"proposal,omitzero"`
	Epoch    int32   `json:"epoch,omitzero"`

	Partitions  int32              `json:"partitions,omitzero"`
	Partitioner compat.Partitioner `json:"partitioner,omitzero"`
	Key         string             `json:"key,omitzero"`
	// Records counts those that were read, and Rows those to write.
	Records int64 `json:"records"`
	Rows    int64 `json:"rows"`

	Consumers []string   `json:"consumers"`
	Obstacles []Obstacle `json:"obstacles"`
	// Settings are those that send the connector's records to the new topic.
	Settings map[string]string `json:"settings"`
	// Steps are left to people.
	Steps []string `json:"steps"`
}

func (r *Result) as(outcome Outcome) *Result {
	r.Outcome = outcome
	return r
}

// An Obstacle is a reason why the rows cannot be copied. A snapshot gets round each of them.
type Obstacle struct {
	Reason string `json:"reason"`
	// Count is of the rows or records that it concerns, if any do. Examples have their keys.
	Count    int64    `json:"count,omitzero"`
	Examples []string `json:"examples"`
}

// RefusedError means that a run may not go on, and has moved nothing.
type RefusedError struct{ error }

func (r *run) obstacle(format string, args ...any) {
	r.result.Obstacles = append(r.result.Obstacles, Obstacle{Reason: fmt.Sprintf(format, args...)})
}

func (r *run) obstacleIn(tally *changelog.Tally, reason string) {
	obstacle := Obstacle{Reason: reason, Count: tally.Count}
	for _, example := range tally.Examples {
		var records []string
		for _, at := range example.Records {
			records = append(records, fmt.Sprintf("partition %d offset %d", at.Partition, at.Offset))
		}
		obstacle.Examples = append(obstacle.Examples, strings.TrimSpace(example.Key+"  "+strings.Join(records, ", ")))
	}
	r.result.Obstacles = append(r.result.Obstacles, obstacle)
}

func (r *run) step(format string, args ...any) {
	r.result.Steps = append(r.result.Steps, fmt.Sprintf(format, args...))
}

// require refuses a run for something that people must do first. A dry run lists that as a step, and goes on.
func (r *run) require(format string, args ...any) error {
	if r.DryRun {
		r.step(format, args...)
		return nil
	}
	return RefusedError{fmt.Errorf("first "+format, args...)}
}

func (r *run) listConsumers(ctx context.Context) error {
	const most = 1000 // as a branch may have
	reply, err := r.Gate.API().ListConsumers(ctx, &pb.ListConsumersRequest{Stream: r.Branch.Stream, Branch: r.Branch.Branch, PageSize: most})
	for _, c := range reply.GetConsumers() {
		r.result.Consumers = append(r.result.Consumers, strings.TrimSuffix(c.GetName()+" ("+c.GetContact()+")", " ()"))
	}
	return err
}

func (r *run) describeFollowing() {
	upstream := ""
	if r.Registry != nil {
		upstream = " --upstream URL"
	}
	r.step("check the new topic: registry topic verify %s%s --stream %s --source postgres://…", r.To, upstream, r.Branch)
	r.step("have each consumer drop its state, read %s from its start, and declare itself with --refresh", r.To)
	r.step("delete the old topic once 'registry consumer list %s' says that it can go", r.Branch)
}
