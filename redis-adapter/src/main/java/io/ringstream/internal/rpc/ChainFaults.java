package io.ringstream.internal.rpc;

import io.ringstream.internal.metadata.Replica;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The replicas of one segment whose nodes have lost data.
 *
 * @param truncated these lack records that were acknowledged, or that a downstream replica has
 * @param diverged these have other records than a downstream replica; that one is authoritative, because no batch that
 *     it rejected was acknowledged
 */
public record ChainFaults(Set<Replica> truncated, Set<Replica> diverged) {
    /** Returns each replica that is truncated or diverged, once. */
    public List<Replica> listReplicas() {
        return Stream.concat(truncated.stream(), diverged.stream()).distinct().toList();
    }
}
