package proxy

import (
	"context"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/streamschema/registry/internal/pipeline/upstream"
)

// A serialized key starts with its schema's id, and its bytes pick the partition. So any new id moves rows
// to other partitions, however small the change. Each epoch therefore records one id, and a producer gets
// that or a refusal. The proxy gives it out itself, since the upstream might make a new one.

// The rules about a key's id.
const (
	newKeyID     = "KEY_ID_CHANGED"
	keyIDGone    = "KEY_ID_GONE"
	keyIDInDoubt = "KEY_ID_IN_DOUBT"
)

// admitKey answers a registration or a look-up of a key.
func (c *call) admitKey(ctx context.Context) (result, error) {
	posted, err := c.caller.AnyKey(ctx, c.posted)
	switch {
	case err != nil:
		return result{}, err
	case c.keyID() == 0 && c.endTurn == nil:
		return c.takeTurn(ctx)
	case c.keyID() == 0 && c.takesAnySchema():
		return c.admitKeyWhileFilling(ctx, posted)
	case c.keyID() == 0:
		return c.admitFirstKey(ctx, posted)
	}
	inUse, err := c.keyInUse(ctx)
	if err != nil {
		return result{}, err
	}
	switch isAlike, err := c.isAlike(ctx, posted, inUse); {
	case err != nil:
		return result{}, err
	case isAlike:
		return c.answerWith(ctx, inUse)
	}
	return c.changeKey(ctx, posted, inUse)
}

// keyID returns the epoch's, or 0 if it has none yet.
func (c *call) keyID() int32 {
	if c.stream == nil {
		return 0
	}
	return c.stream.place.GetKeyId()
}

// A knownKey is one that the upstream has.
type knownKey struct {
	upstream.AnyKey
	version *upstream.Version
}

func (c *call) readKey(ctx context.Context, version *upstream.Version) (knownKey, error) {
	key, err := c.caller.AnyKey(ctx, version.Schema)
	return knownKey{key, version}, err
}

func (c *call) keyInUse(ctx context.Context) (knownKey, error) {
	version, err := c.caller.WithID(ctx, c.subject, c.keyID())
	if err != nil {
		return knownKey{}, err
	}
	if version == nil {
		return knownKey{}, &refusal{
			rule:    keyIDGone,
			message: fmt.Sprintf("the keys of %s have the id %d, which the registry behind this proxy no longer has", c.topic, c.keyID()),
			advice:  "Import that id again, or register a key there and give its id to 'registry topic set --key-id', which starts an epoch",
		}
	}
	return c.readKey(ctx, version)
}

// isAlike reports whether the posted key writes the same bytes as one that the upstream has. One that cannot
// be read, or that has metadata or rules of its own, must be identical by the upstream's own judgement.
func (c *call) isAlike(ctx context.Context, posted upstream.AnyKey, known knownKey) (bool, error) {
	if posted.Digest == known.Digest && (!c.posted.HasRules() || c.posted.HasRulesOf(known.version.Schema)) {
		return true, nil
	}
	if posted.Record != nil && posted.Digest != known.Digest {
		return false, nil
	}
	found, err := c.caller.Find(ctx, c.request)
	return found != nil && found.ID == known.version.ID, err
}

// answerWith gives the caller a key's id.
func (c *call) answerWith(ctx context.Context, key knownKey) (res result, err error) {
	res.outcome = accepted
	if key.version.Text != c.posted.Text {
		found, err := c.caller.Find(ctx, c.request)
		if err != nil {
			return res, err
		}
		if found == nil || found.ID != key.version.ID { // or else the upstream has only reformatted it
			res = result{outcome: rewritten, detail: fmt.Sprintf("the key differs from that with the id %d only in what leaves its bytes alone, and gets that id", key.version.ID)}
		}
	}
	if c.kind == keyLookUpRoute {
		c.reply, err = replyOf(key.version)
		return res, err
	}
	// A serializer would adopt a schema in the answer.
	c.reply, err = replyOf(&registered{key.version.ID, key.version.GUID})
	return res, err
}

// registered is the answer to a registration.
type registered struct {
	ID   int32  `json:"id"`
	GUID string `json:"guid,omitzero"`
}

func replyOf[Body upstream.Version | registered](body *Body) (*upstream.Reply, error) {
	encoded, err := json.Marshal(body)
	return &upstream.Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {upstream.MediaType}}, Body: encoded}, err
}

// answerLatestKey gives the key in use to whoever asks for the latest.
func (c *call) answerLatestKey(ctx context.Context) (result, error) {
	if c.stream == nil {
		return result{outcome: accepted}, nil
	}
	if c.keyID() != 0 {
		inUse, err := c.keyInUse(ctx)
		if err == nil {
			c.reply, err = replyOf(inUse.version)
		}
		return result{outcome: accepted}, err
	}
	history, err := c.keyHistory(ctx)
	if len(history) == 0 {
		return result{outcome: accepted}, err
	}
	switch latest, awaited := history[0], c.stream.place.GetAwaitedKey(); {
	case c.stream.Epoch == 1 && haveOneID(history) && !c.contradictsStream(latest.AnyKey): // anyone may ask, so there must be no choice to make
		return result{outcome: unfinished}, c.gate.recordKey(ctx, c.stream, latest.version.ID)
	case awaited != "" && awaited != latest.Digest:
		return result{}, &refusal{rule: newKeyID, message: c.topic + " has been reset for a key that is not registered yet", advice: "Start the producer that has it"}
	case c.isStreamsKey(latest.AnyKey):
		return result{outcome: accepted}, nil
	default:
		return result{outcome: accepted}, c.checkEpochOf(ctx, latest.AnyKey)
	}
}
