package rekey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/streamschema/registry/internal/pipeline/pull/debezium"
	"github.com/streamschema/registry/internal/pipeline/worker"
)

func (r *run) readConnector(ctx context.Context) (err error) {
	if r.Connector == nil {
		return nil
	}
	if r.settings, err = r.Connector.Settings(ctx); err != nil {
		return err
	}
	if writes, err := r.connectorWritesStream(ctx); !writes {
		return cmp.Or[error](err, RefusedError{fmt.Errorf("the connector %s does not write %s", r.Connector.Name, r.place.Topic)})
	}
	if r.Partitioner != "" && r.Partitioner != javaPartitioner && !r.overridesPartitioner() {
		return RefusedError{errors.New("a connector places keys by murmur2, unless it has producer.override.partitioner.class")}
	}
	return nil
}

// connectorWritesStream goes by the topics' prefix or, where a router may change that, by the topics that the worker has seen it write.
func (r *run) connectorWritesStream(ctx context.Context) (bool, error) {
	topics := append(r.place.FormerTopics(), r.place.Topic)
	isRouter := func(alias string) bool {
		return !strings.HasPrefix(alias, debezium.RekeyAlias) && strings.HasSuffix(r.settings["transforms."+alias+".type"], "Router")
	}
	if !slices.ContainsFunc(r.transforms(), isRouter) {
		return strings.HasPrefix(topics[0], r.settings["topic.prefix"]+cmp.Or(r.settings["topic.delimiter"], ".")), nil
	}
	written, err := r.Connector.Topics(ctx)
	return slices.ContainsFunc(topics, func(name string) bool { return slices.Contains(written, name) }), err
}

const javaPartitioner = "murmur2"

func (r *run) overridesPartitioner() bool {
	return r.settings["producer.override.partitioner.class"] != ""
}

func (r *run) transforms() []string {
	return strings.Fields(strings.ReplaceAll(r.settings["transforms"], ",", " "))
}

// stopConnector reports whether it was meant to be running.
func (r *run) stopConnector(ctx context.Context) (wasRunning bool, err error) {
	if r.Connector == nil && r.DryRun {
		r.step("stop every producer of %s", r.place.Topic)
	}
	if r.Connector == nil || r.DryRun {
		return false, nil
	}
	state, err := r.Connector.State(ctx)
	if err != nil {
		return false, err
	}
	return state == worker.Running || state == worker.Failed, r.Connector.Stop(ctx)
}

// giveUp resumes the connector after a move that has failed with err, or has met obstacles. It stays stopped if it was
// so before, or the stream may have moved, or another run is moving it.
func (r *run) giveUp(ctx context.Context, wasRunning bool, err error) error {
	switch {
	case r.Connector == nil || r.DryRun:
		return err
	case wasRunning && !r.mayHaveLanded && !r.isSuperseded(ctx):
		_, resumeErr := r.Connector.Resume(context.WithoutCancel(ctx))
		return errors.Join(err, resumeErr)
	}
	stopped := fmt.Sprintf("the connector %s is stopped: run this again or, if the stream is to stay where it is, resume it", r.Connector.Name)
	if err == nil {
		r.step("%s", stopped)
		return nil
	}
	return fmt.Errorf("%w; %s", err, stopped)
}

var notInAlias = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// describeRouting works out the settings of Kafka's router, which leaves schemas alone. It comes last, and takes
// each topic that the stream has had to the new one. So a later move only changes the same router.
func (r *run) describeRouting() {
	left := r.place.FormerTopics()
	if r.place.Topic != r.To {
		left = append(left, r.place.Topic)
	}
	if len(left) == 0 {
		return
	}
	// Two streams' names may differ only in their dots, so a few digits of a hash keep their routers apart.
	alias := fmt.Sprintf("%s%s-%04x", debezium.RekeyAlias, notInAlias.ReplaceAllString(left[0], "-"), crc32.ChecksumIEEE([]byte(left[0]))&0xFFFF)
	at := "transforms." + alias + "."
	r.result.Settings = map[string]string{
		at + "type":        debezium.RegexRouter,
		at + "regex":       "^(?:" + strings.ReplaceAll(strings.Join(left, "|"), ".", "[.]") + ")$",
		at + "replacement": r.To,
	}
	switch others := slices.DeleteFunc(r.transforms(), func(other string) bool { return other == alias }); {
	case r.Connector == nil:
		r.step("send the producers to %s, and start them. For a connector, add %s to the end of its transforms, with the settings below", r.To, alias)
		r.step("run this again, which checks that none of them has written the old topic meanwhile")
	case len(others) < len(r.transforms()):
		r.result.Settings["transforms"] = r.settings["transforms"]
	default:
		r.result.Settings["transforms"] = strings.Join(append(others, alias), ",")
	}
	r.step("commit the settings below to the connector's file, since its old ones write to a topic that the stream has left")
}

// routeConnector sends the connector to the new topic, unless a producer has gone on with the old one.
func (r *run) routeConnector(ctx context.Context) (err error) {
	if r.Connector == nil {
		r.describeRouting()
		return r.checkNothingIsLeftBehind(ctx)
	}
	// Another table's run may have added a router while this one copied.
	if r.settings, err = r.Connector.Settings(ctx); err != nil {
		return err
	}
	r.describeRouting()
	routed := maps.Clone(r.settings)
	maps.Copy(routed, r.result.Settings)
	isRouted := maps.Equal(routed, r.settings)
	if !isRouted {
		if err := r.Connector.Stop(ctx); err != nil {
			return err
		}
	}
	if err := r.checkNothingIsLeftBehind(ctx); err != nil {
		return err
	}
	if !isRouted {
		if err := r.Connector.Change(ctx, r.result.Settings); err != nil {
			return err
		}
	}
	state, err := r.Connector.Resume(ctx)
	if state == worker.Failed {
		r.step("see why the connector has failed, as it does at any table's new key; a further move needs a new --to")
	}
	return err
}
