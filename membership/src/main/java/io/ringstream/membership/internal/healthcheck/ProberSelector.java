package io.ringstream.membership.internal.healthcheck;

import io.ringstream.proto.Gossip.Identity;
import java.util.List;
import java.util.SplittableRandom;

/** Selects the agents that probe an endpoint by rendezvous hashing, so agents with equal member lists agree. */
final class ProberSelector {
    static final int PROBERS_PER_ENDPOINT = 3;

    private ProberSelector() {}

    static boolean isProber(String selfId, List<Identity> peers, String endpoint) {
        long selfScore = computeScore(selfId, endpoint);
        int higherScoreCount = 0;
        for (int i = 0; i < peers.size() && higherScoreCount < PROBERS_PER_ENDPOINT; i++) {
            if (computeScore(peers.get(i).getId(), endpoint) > selfScore) {
                higherScoreCount++;
            }
        }
        return higherScoreCount < PROBERS_PER_ENDPOINT;
    }

    private static long computeScore(String id, String endpoint) {
        return new SplittableRandom(((long) id.hashCode() << 32) ^ endpoint.hashCode()).nextLong();
    }
}
