/**
 * The implementation. Nothing under this package is API. All of its packages use these terms:
 *
 * <dl>
 *   <dt>Server, node, view
 *   <dd>A server is a Redis process. A node is a server that the cluster state lists, and the view is that list.
 *   <dt>Incarnation, marker
 *   <dd>An incarnation is a period in which a server has neither restarted nor lost its data. The marker is the key that stores
 *       a server's cluster id and incarnation.
 *   <dt>Agent, observer
 *   <dd>An agent is a client that takes part in gossip, and runs failover and maintenance. An observer does neither, and polls
 *       the cluster state.
 *   <dt>Seed, node list
 *   <dd>A seed is a server address in the client's configuration. A node list is a DNS name that resolves to several servers.
 *   <dt>Segment, chain, head, follower, tail
 *   <dd>A partition's log is a sequence of segments. The active one is replicated along a chain of nodes. Its first node, the head,
 *       assigns offsets. The others are followers, and the last node, the tail, serves reads.
 *   <dt>Fence, seal
 *   <dd>A node rejects writes to the segments whose id is below a partition's fence. A seal raises that fence, records where the
 *       active segment ends, and creates the next one.
 *   <dt>Repair
 *   <dd>The replication of sealed segments to the nodes of the current chain.
 *   <dt>Inline append, staged append
 *   <dd>An inline append passes its entries as arguments of a script. A staged append adds them with plain commands after it.
 *   <dt>Canary
 *   <dd>A pair of counters that shows whether a server has dropped transactions while loading its append-only file.
 * </dl>
 */
@NullMarked
package io.ringstream.internal;

import org.jspecify.annotations.NullMarked;
