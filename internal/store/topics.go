package store

import "slices"

// A mutation is decided from one stream's state, and its guard covers only that stream. So that no two
// streams get one topic, the commit also looks up who has the topics that it claims.

// selectTopicHolders is the SQL for [model.Stream.TopicOf].
const selectTopicHolders = `
	SELECT s.name FROM branches b JOIN streams s ON s.name = b.stream
	WHERE b.topic = $1 AND b.topic <> '' AND b.delete_time IS NULL AND s.delete_time IS NULL
	UNION ALL
	SELECT s.name FROM streams s JOIN branches b ON b.stream = s.name AND b.name = s.default_branch
	WHERE s.name = $1 AND b.topic = '' AND s.delete_time IS NULL`

func (tx *transaction) lookUpTopics(mutations []*Mutation) (reads []statement) {
	for _, m := range mutations {
		for _, topic := range m.Claims {
			reads = append(reads, query(func(r row) error {
				var stream string
				err := r.Scan(&stream)
				tx.topics[topic] = stream
				return err
			}, selectTopicHolders, topic))
		}
	}
	return reads
}

// hasLostTopic reports whether another stream has a topic that a mutation claims.
func (tx *transaction) hasLostTopic(m *Mutation) bool {
	return slices.ContainsFunc(m.Claims, func(topic string) bool {
		holder, taken := tx.topics[topic]
		return taken && holder != m.Stream.Name
	})
}
