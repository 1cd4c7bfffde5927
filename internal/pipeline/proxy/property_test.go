package proxy_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamschema/registry/client"
	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/daemon"
	"github.com/streamschema/registry/internal/testkit/dbtest"
	"github.com/streamschema/registry/internal/testkit/must"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the random producers")
	histories = flag.Int("histories", 12, "how many topics the random producers go through")
)

// anyKeys has keys of every format, with several spellings of some.
var anyKeys = []sr.Schema{
	{Schema: key(intID)},
	{Schema: key(notedID)},
	{Schema: record("Renamed", intID)},
	{Schema: key(longID)},
	{Schema: key(`{"name":"id","type":"long","default":0}`)},
	{Schema: key(`{"name":"id","type":["null","int"]}`)},
	{Schema: key(`{"name":"id","type":["int","null"]}`)},
	{Schema: key(intID, `{"name":"shard","type":"string"}`)},
	{Schema: key(`{"name":"id","type":"bytes"}`)},
	{Schema: `"string"`},
	{Schema: `"long"`},
	{Schema: `syntax = "proto3"; message Key { int32 id = 1; }`, Type: sr.TypeProtobuf},
	{Schema: `syntax = "proto3"; message Key { int64 id = 1; }`, Type: sr.TypeProtobuf},
	{Schema: `{"type":"integer"}`, Type: sr.TypeJSON},
}

// A crowd is the producers of one topic, with the ids that they have got.
type crowd struct {
	*fixture
	random *rand.Rand
	// urls has two proxies, and one that cannot reach the gate.
	urls  [3]string
	value sr.Schema
	// failEvery, unless 0, makes the upstream fail each request whose number it divides.
	failEvery, requests atomic.Int32

	mutex sync.Mutex
	// idOfEpoch has what any producer has got in each epoch. held has what each key has got since the last approval.
	idOfEpoch map[int32]int
	held      map[int]int
}

// In no epoch do two producers hold different ids, and a producer that has changed nothing keeps its own.
func TestAnEpochHasOneKeyID(t *testing.T) {
	var ids, epochs atomic.Int32
	t.Run("histories", func(t *testing.T) {
		for i := range *histories {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				c := newCrowd(t, rand.New(rand.NewPCG(*seed, uint64(i))))
				c.meetRunningProducer()
				for range 12 {
					ids.Add(c.round())
					c.administer()
				}
				epochs.Add(int32(len(c.idOfEpoch)))
			})
		}
	})
	t.Logf("%d ids were given in %d epochs", ids.Load(), epochs.Load())
	if int(epochs.Load()) <= *histories {
		t.Error("no topic got past its first epoch")
	}
}

func newCrowd(t *testing.T, random *rand.Rand) *crowd {
	t.Helper()
	c := &crowd{fixture: start(t), random: random, idOfEpoch: map[int32]int{}, held: map[int]int{}}
	nowhere := must.Get(client.New(fmt.Sprint("127.0.0.1:", must.Get(dbtest.FreePort())(t))))(t)
	t.Cleanup(func() { _ = nowhere.Close() })
	c.urls = [3]string{c.url, c.startProxy(), c.startProxy(func(config *daemon.ProxyConfig) { config.Gate = nowhere })}
	c.value = []sr.Schema{{Schema: value(intID, item)}, {Schema: `{"type":"object"}`, Type: sr.TypeJSON}}[random.IntN(2)]
	c.other.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		every := c.failEvery.Load()
		isDown := every > 0 && c.requests.Add(1)%every == 0
		if isDown {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return isDown
	})
	return c
}

// meetRunningProducer gives half of the topics a history from before the proxy. Their producer may be refused, but its id must not change.
func (c *crowd) meetRunningProducer() {
	if c.random.IntN(2) == 0 {
		return
	}
	history := []int{c.random.IntN(len(anyKeys)), c.random.IntN(3), c.random.IntN(3)}[:1+c.random.IntN(3)]
	ids := map[int]int{}
	for _, which := range history {
		ids[which] = must.Get(registerAt(c.t.Context(), c.other.URL(), "orders-key", anyKeys[which]))(c.t)
	}
	must.Get(registerAt(c.t.Context(), c.other.URL(), "orders-value", c.value))(c.t)
	running := history[c.random.IntN(len(history))]
	if !c.produce(running, c.urls[0], false) {
		c.setPlace("orders", &pb.Place{KeyId: int32(ids[running])})
		c.produce(running, c.urls[0], false)
	}
	equal(c.t, c.held[running], ids[running])
}

// round starts some producers at once, and returns how many of them got an id.
func (c *crowd) round() int32 {
	var producers sync.WaitGroup
	var got atomic.Int32
	for range 8 {
		which, url, looksUp := c.random.IntN(len(anyKeys)), c.urls[c.random.IntN(2)], c.random.IntN(4) == 0
		if c.random.IntN(2) == 0 {
			which %= 3 // so that spellings often meet
		}
		if c.random.IntN(100) == 0 {
			url = c.urls[2]
		}
		producers.Go(func() {
			if c.produce(which, url, looksUp) {
				got.Add(1)
			}
		})
	}
	producers.Wait()
	c.failEvery.Store(0)
	return got.Load()
}

// epoch is 1 for a topic that has no stream yet.
func (c *crowd) epoch() int32 {
	head, err := c.gate.Version(c.t.Context(), client.Ref{Stream: "orders"})
	if err != nil {
		return 1
	}
	return head.Epoch
}

func (c *crowd) produce(which int, url string, looksUp bool) (gotID bool) {
	before := c.epoch()
	id, err := c.askForID(anyKeys[which], url, looksUp)
	after := c.epoch()
	if err == nil {
		_, _ = registerAt(c.t.Context(), url, "orders-value", c.value) // which may not go with this key
	}

	c.mutex.Lock()
	defer c.mutex.Unlock()
	failure, _ := errors.AsType[*sr.ResponseError](err)
	wasRefused := failure != nil && failure.StatusCode == http.StatusConflict
	if held := c.held[which]; held != 0 && (wasRefused || err == nil && id != held) {
		c.t.Errorf("%s held the id %d, and now gets %d and %v", anyKeys[which].Schema, held, id, err)
	}
	if failure != nil && failure.StatusCode >= http.StatusInternalServerError && url != c.urls[2] && c.failEvery.Load() == 0 {
		c.t.Errorf("%s gets %v, though all is up", anyKeys[which].Schema, err)
	}
	if err != nil || before != after {
		return false
	}
	if other := c.idOfEpoch[after]; other != 0 && other != id {
		c.t.Errorf("epoch %d has the ids %d and, for %s, %d", after, other, anyKeys[which].Schema, id)
	}
	c.idOfEpoch[after], c.held[which] = id, id
	return true
}

func (c *crowd) askForID(s sr.Schema, url string, looksUp bool) (int, error) {
	if !looksUp {
		return registerAt(c.t.Context(), url, "orders-key", s)
	}
	registry, err := sr.NewClient(sr.URLs(url), sr.HTTPClient(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}))
	if err != nil {
		return 0, err
	}
	found, err := registry.LookupSchema(c.t.Context(), "orders-key", s)
	return found.ID, err
}

// administer does one thing between two rounds, once the topic has its stream.
func (c *crowd) administer() {
	if !c.hasStream("orders") {
		return
	}
	open := c.proposals()
	direct := *c.fixture
	direct.url = c.other.URL()
	switch c.random.IntN(6) {
	case 0:
		_, _, _ = c.other.RegisterSchema("orders-key", anyKeys[c.random.IntN(len(anyKeys))]) // as someone who goes round the proxy
	case 1:
		direct.send(http.MethodDelete, "/subjects/orders-key", "")
	case 2:
		c.reset("")
	case 3:
		c.failEvery.Store(int32(3 + c.random.IntN(10)))
	default:
		if len(open) > 0 {
			c.approveInPlace(fmt.Sprint("proposal ", open[c.random.IntN(len(open))].GetId()))
			clear(c.held)
		}
	}
}
