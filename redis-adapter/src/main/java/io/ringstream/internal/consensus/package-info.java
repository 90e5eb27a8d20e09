/**
 * Agreement on the cluster state. Each version is chosen by single-decree Paxos, with the clients as proposers and the
 * nodes as acceptors. {@link io.ringstream.internal.consensus.ClusterBootstrap} finds the first state, and
 * {@link io.ringstream.internal.consensus.ClusterStateStore} reads and updates it from then on.
 */
@NullMarked
package io.ringstream.internal.consensus;

import org.jspecify.annotations.NullMarked;
