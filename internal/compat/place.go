package compat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Place says where an epoch's records are in Kafka, and what decides their partitions. A member
// that is zero is a blank: it is not known. It is stored under its JSON tags, so they never change.
type Place struct {
	Topic       string      `json:"topic,omitzero"`
	Partitions  int32       `json:"partitions,omitzero"`
	Partitioner Partitioner `json:"partitioner,omitzero"`
	// KeyID is the id of the key's schema in the registry behind the proxy.
	KeyID int32 `json:"keyId,omitzero"`
	// AwaitedKey is the proxy's digest of the only key that may give the epoch its KeyID.
	AwaitedKey string `json:"awaitedKey,omitzero"`
	// IsFilling is set while a snapshot fills the topic, and consumers are not sent to it.
	IsFilling bool `json:"filling,omitzero"`
	// TakesAnySchema is set if the proxy lets every schema through meanwhile.
	TakesAnySchema bool `json:"takesAnySchema,omitzero"`
	// CopiedOffsets is how many the last topic had given out when its rows were copied.
	CopiedOffsets int64 `json:"copiedOffsets,omitzero"`
	// Former has the topics that the branch has left, oldest first. Spaces part them, so that places can be compared.
	Former string    `json:"former,omitzero"`
	Next   NextTopic `json:"next,omitzero"`
}

// NextTopic is one run's claim to make a topic for the next epoch. TopicID is Kafka's, once a run has made that.
type NextTopic struct {
	Topic   string `json:"topic"`
	Run     string `json:"run"`
	TopicID string `json:"topicId,omitzero"`
}

// FormerTopics returns those that the branch has left, oldest first.
func (p Place) FormerTopics() []string { return strings.Fields(p.Former) }

// After returns the place as the one that follows another, whose topic it remembers.
func (p Place) After(left Place) Place {
	const most = 50
	former := slices.DeleteFunc(append(left.FormerTopics(), left.Topic), func(topic string) bool { return topic == "" || topic == p.Topic })
	if len(former) > most { // the first stays, as it is the one that a connector names by itself
		former = slices.Delete(former, 1, 2)
	}
	p.Former = strings.Join(former, " ")
	return p
}

// Partitioner names the hash by which a producer picks a key's partition. Its values are stored.
type Partitioner string

// Partitioners returns all that there are.
func Partitioners() []Partitioner { return []Partitioner{"murmur2", "crc32", "fnv1a"} }

// IsZero reports whether all its members are blank.
func (p Place) IsZero() bool { return p == Place{} }

// With returns the place with each member that is not blank in given. One that has a key id awaits no key.
func (p Place) With(given Place) Place {
	p.Topic = cmp.Or(given.Topic, p.Topic)
	p.Partitions = cmp.Or(given.Partitions, p.Partitions)
	p.Partitioner = cmp.Or(given.Partitioner, p.Partitioner)
	p.Next = cmp.Or(given.Next, p.Next)
	if given.KeyID != 0 {
		p.KeyID, p.AwaitedKey = given.KeyID, ""
	}
	return p
}

// String lists the members that are not blank.
func (p Place) String() string {
	var members []string
	switch {
	case p.IsFilling:
		members = append(members, "topic "+p.Topic+" (being filled)")
	case p.Topic != "":
		members = append(members, "topic "+p.Topic)
	}
	if p.Partitions != 0 {
		members = append(members, fmt.Sprint("partitions ", p.Partitions))
	}
	if p.Partitioner != "" {
		members = append(members, "partitioner "+string(p.Partitioner))
	}
	if p.KeyID != 0 {
		members = append(members, fmt.Sprint("key id ", p.KeyID))
	}
	if p.AwaitedKey != "" {
		members = append(members, "awaiting a new key")
	}
	if p.Next.Topic != "" {
		members = append(members, "next topic "+p.Next.Topic)
	}
	return strings.Join(members, ", ")
}
