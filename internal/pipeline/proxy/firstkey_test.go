package proxy_test

import (
	"fmt"
	"net/http"
	"testing"

	pb "github.com/streamschema/registry/gen/streamschema/v1"
	"github.com/streamschema/registry/internal/daemon"
)

func TestFirstMeetingATopic(t *testing.T) {
	older, newer, unseen := key(intID), key(notedID), record("Renamed", intID)
	const inDoubt = -1
	for name, c := range map[string]struct {
		history   []string
		hasStream bool
		posted    string
		// want is the index in the history of the id that the producer holds.
		want int
	}{
		"its only key":                     {[]string{older}, true, older, 0},
		"a spelling that was rewritten":    {[]string{older}, true, unseen, 0},
		"the newest spelling":              {[]string{older, newer}, true, newer, 1},
		"an older one, with no proxy yet":  {[]string{older, newer}, false, older, 0},
		"an older one, perhaps rewritten":  {[]string{older, newer}, true, older, inDoubt},
		"a new one beside two":             {[]string{older, newer}, false, unseen, inDoubt},
		"a latest key that was never used": {[]string{older, key(longID)}, false, older, 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			var ids []int
			for _, text := range c.history {
				ids = append(ids, f.seed("orders-key", text))
			}
			f.seed("orders-value", value(intID, item))
			if c.hasStream {
				f.registerWithGate("id:integer item:string key(id)")
			}
			if c.want == inDoubt {
				f.refuses("orders-key", c.posted, "KEY_ID_IN_DOUBT", "registry topic set orders --key-id")
				f.setPlace("orders", &pb.Place{KeyId: int32(ids[0])})
				c.want = 0
			}
			for _, text := range []string{c.posted, older, newer, unseen} {
				equal(t, f.accepts("orders-key", text), ids[c.want])
			}
		})
	}
}

func TestGoingBackToObservingKeepsTheID(t *testing.T) {
	f := start(t)
	id, _ := f.startOrders()
	equal(t, f.accepts("orders-key", key(notedID)), id)
	f.url = f.startProxy(func(c *daemon.ProxyConfig) { c.Observe = true })
	equal(t, f.accepts("orders-key", key(notedID)), id)

	f.server.Stop()
	equal(t, f.accepts("orders-key", key(intID)), id)
	_, err := f.register("orders-key", key(notedID))
	fails(t, err, 503)
}

func TestAnotherContextsKeyIsNotTheTopics(t *testing.T) {
	f := start(t)
	f.seed(":.staging:orders-key", key(longID))
	f.seed(":.staging:orders-value", value(longID))
	f.startOrders()
	f.headIs("id:integer item:string key(id)")
	_, hasSecond := f.other.GetSchema("orders-key", 2)
	equal(t, hasSecond, false)
}

func TestOnlyAWriterSaysWhichSpellingIsInUse(t *testing.T) {
	f := start(t)
	f.seed("orders-key", key(intID))
	inUse := f.seed("orders-key", key(notedID))
	f.seed("orders-value", value(intID, item))
	status, _ := f.send(http.MethodPost, "/subjects/orders-key", body(key(intID)))
	equal(t, status, http.StatusConflict)
	equal(t, f.accepts("orders-key", key(notedID)), inUse)
}

func TestATopicOfOtherValuesMayHaveHadItsKeyRewritten(t *testing.T) {
	f := start(t)
	f.seed("orders-key", key(intID))
	f.seed("orders-key", key(notedID))
	f.seed("orders-value", `"string"`)
	f.refuses("orders-key", key(intID), "KEY_ID_IN_DOUBT")
}

func TestADeletedSubjectStillShowsItsID(t *testing.T) {
	f := start(t)
	id := f.seed("orders-key", key(intID))
	f.seed("orders-value", value(intID, item))
	f.send(http.MethodDelete, "/subjects/orders-key", "")
	equal(t, f.accepts("orders-key", key(notedID)), id)
}

func TestAskingForTheLatestRecordsATopicsOnlyKey(t *testing.T) {
	f := start(t)
	id := f.seed("orders-key", key(intID))
	f.registerWithGate("id:integer key(id)")
	for _, next := range []string{key(notedID), key(longID)} {
		_, answer := f.send(http.MethodGet, "/subjects/orders-key/versions/latest", "")
		contains(t, answer, fmt.Sprintf(`"id":%d`, id))
		f.seed("orders-key", next)
	}
}
