package io.ringstream.membership;

import io.ringstream.membership.internal.codec.Limits;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Passes updates from application threads to the event loop, and snapshots back. Only the latest value of each setting
 * is stored, so memory use does not grow with the call rate. {@code snapshot} includes the pending updates, which gives
 * callers read-your-writes consistency.
 */
final class PendingUpdates {
    /**
     * The latest value of each setting, and the {@code adoptedHealth} and {@code suspectedEndpoints} since the previous
     * batch.
     */
    record Batch(
            Map<String, String> metadata,
            Announcement announcement,
            Set<String> seeds,
            Set<String> watchedEndpoints,
            Map<String, Health> adoptedHealth,
            Set<String> suspectedEndpoints) {}

    private final Map<String, Health> adoptedHealth = new HashMap<>();
    private final Set<String> suspectedEndpoints = new HashSet<>();
    private Set<String> watchedEndpoints = Set.of();
    private Set<String> resolvedSeeds = Set.of();
    private Set<String> discoveredSeeds = Set.of();
    private Announcement announcement = Announcement.NONE;
    private volatile Member self;
    private volatile Snapshot snapshot;

    PendingUpdates(Member self) {
        this.self = self;
        this.snapshot = new Snapshot(List.of(self), Map.of(), Announcement.NONE);
    }

    Member getSelf() {
        return self;
    }

    Snapshot getSnapshot() {
        return snapshot;
    }

    synchronized void setMetadata(Map<String, String> metadata) {
        self = new Member(self.id(), self.address(), metadata);
        publishSnapshot(snapshot);
    }

    synchronized void announce(Announcement proposed) {
        if (proposed.version() > announcement.version()) {
            announcement = proposed;
            publishSnapshot(snapshot);
        }
    }

    synchronized void setResolvedSeeds(Set<String> addresses) {
        resolvedSeeds = addresses;
    }

    synchronized void setDiscoveredSeeds(Set<String> addresses) {
        discoveredSeeds = addresses;
    }

    synchronized void setWatchedEndpoints(Set<String> endpoints) {
        Limits.checkAtMost("the number of endpoints", endpoints.size(), Limits.MAX_ENDPOINTS);
        watchedEndpoints = endpoints;
        adoptedHealth.keySet().retainAll(endpoints);
        suspectedEndpoints.retainAll(endpoints);
        publishSnapshot(snapshot);
    }

    synchronized void adoptHealth(String endpoint, Health health) {
        if (!watchedEndpoints.contains(endpoint)) {
            Limits.checkAtMost("the number of endpoints", watchedEndpoints.size() + 1L, Limits.MAX_ENDPOINTS);
            watchedEndpoints = new HashSet<>(watchedEndpoints);
            watchedEndpoints.add(endpoint);
        }
        adoptedHealth.put(endpoint, health);
        publishSnapshot(snapshot);
    }

    /** Returns true if {@code endpoint} is watched and no report for it was pending. */
    synchronized boolean reportSuspect(String endpoint) {
        return watchedEndpoints.contains(endpoint) && suspectedEndpoints.add(endpoint);
    }

    synchronized Batch drainBatch() {
        Set<String> seeds = new HashSet<>(resolvedSeeds);
        seeds.addAll(discoveredSeeds);
        Batch batch = new Batch(
                self.metadata(),
                announcement,
                seeds,
                watchedEndpoints,
                Map.copyOf(adoptedHealth),
                Set.copyOf(suspectedEndpoints));
        adoptedHealth.clear();
        suspectedEndpoints.clear();
        return batch;
    }

    /**
     * Sets {@code snapshot} to {@code protocolSnapshot} overlaid with the updates that the protocol may not have
     * applied yet.
     */
    synchronized void publishSnapshot(Snapshot protocolSnapshot) {
        Map<String, Health> endpoints = new HashMap<>();
        for (String endpoint : watchedEndpoints) {
            endpoints.put(
                    endpoint,
                    adoptedHealth.getOrDefault(
                            endpoint, protocolSnapshot.endpoints().getOrDefault(endpoint, Health.UP)));
        }
        Member localMember = self;
        List<Member> members = protocolSnapshot.members().stream()
                .map(member -> member.id().equals(localMember.id()) ? localMember : member)
                .toList();
        boolean isLocalNewer =
                announcement.version() > protocolSnapshot.announcement().version();
        snapshot = new Snapshot(members, endpoints, isLocalNewer ? announcement : protocolSnapshot.announcement());
    }
}
