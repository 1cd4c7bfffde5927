// Command bench measures the registry, the limits of the machine, and optionally a
// Confluent-compatible peer, all in one run on loopback. It needs Linux and an installed Postgres.
// docs/performance.md has its figures, and describes the usual load. The others differ from that:
//
//   - start: the time from launch to the first answer
//   - register, one stream: in mode BACKWARD
//   - register after some versions: nine calls of one client
//   - register 5,000 fields: nine calls of one client, in mode BACKWARD. With 16 clients it is one round of 48 calls
//     on a restarted server, and 16 of them create a stream
//   - a refusal, a reset's dry run, a change of mode: one client, on a stream of 200 fields. The refused schema breaks
//     the first version alone
//   - a replica's first refusal: the same, as one call to a server that has just started
//   - a write among refusals: one client writes to a stream with 2,000 versions, while eight others are refused there
//   - a reset among new branches: one real reset a round, after 2,000 versions. It is so short that it seldom overlaps
//     the making of a branch
//   - a write beside watchers or branches: one client. The watchers are of other streams, and the branches of the same
//     one
//   - a check with consumers: each consumer has declared another ten of the fields
//   - a declaration: one consumer declares three other fields each time. The proposals are open, and break nobody
//   - a check beside closed proposals: one client, on a stream of 400 fields and a server that has started since. Each
//     proposal dropped all but the key, and was rejected
//   - a page by prefix, a search: one client asks for 100 streams, or for all pages of a search by a field's name
//   - a known schema: one client registers the peer's latest schema again, directly or through the proxy. CPU and peak
//     are of the process that it calls
//   - every cache full: 10,000 streams are read in three ways and written, twice over. The difference of the two peaks
//     is what the caches cost
//   - apply: the whole command, on a folder of 1,000 files
//   - verify a topic: the whole command, without --source. Each key has one record, of ten columns in Avro, on six
//     partitions and not compressed
//   - rekey a topic: three rounds of the whole command on that topic, as it widens the key and doubles the partitions
package main
