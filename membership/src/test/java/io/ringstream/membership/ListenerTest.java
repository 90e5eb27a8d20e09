package io.ringstream.membership;

import static io.ringstream.membership.AgentExtension.waitForMembership;
import static io.ringstream.membership.AgentExtension.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ListenerTest {
    @RegisterExtension
    final AgentExtension agents = new AgentExtension();

    private final List<Change> changes = new CopyOnWriteArrayList<>();

    @Test
    void listenerReceivesEachDifferenceWithFullSnapshot() {
        Agent agent = agents.start(builder -> builder.listener(changes::add)
                .probe(endpoint -> CompletableFuture.completedFuture(Probe.Result.REACHED)));
        waitForChange(change -> change.joined().equals(List.of(agent.self())));
        Agent other = agents.startAndJoin(agent);
        waitForChange(change -> change.joined().equals(List.of(other.self()))
                && change.snapshot().members().size() == 2);
        other.setMetadata(Map.of("zone", "b"));
        waitForChange(change -> change.updated().equals(List.of(other.self())));
        other.announce(new Announcement(1, "one"));
        waitForChange(Change::announced);
        agent.watch(List.of("x"));
        waitForChange(change -> change.endpoints().equals(Map.of("x", Health.UP)));
        agent.watch(List.of());
        waitForChange(change -> change.unwatched().equals(Set.of("x")));
        other.close();
        waitForChange(change -> change.left().equals(List.of(other.self())));
    }

    @Test
    void throwingListenerDoesNotAffectLaterNotifications() {
        List<Change> failedChanges = new CopyOnWriteArrayList<>();
        Agent agent = agents.start(builder -> builder.listener(change -> {
                    failedChanges.add(change);
                    throw new IllegalStateException("a bug in the listener");
                })
                .listener(changes::add));
        waitForChange(change -> true);
        agent.announce(new Announcement(1, "one"));
        waitForChange(Change::announced);
        assertEquals(changes, failedChanges);
    }

    @Test
    void blockedListenerDoesNotBlockAgentAndChangesAreCoalesced() {
        CompletableFuture<Boolean> release = new CompletableFuture<>();
        Agent blocked = agents.start(builder -> builder.listener(changes::add).listener(change -> release.join()));
        try {
            waitForChange(change -> true);
            waitForMembership(List.of(blocked, agents.startAndJoin(blocked), agents.startAndJoin(blocked)));
            blocked.announce(new Announcement(1, "one"));
            assertEquals(1, changes.size());
        } finally {
            release.complete(true);
        }
        waitUntil(() -> changes.size() > 1);
        assertEquals(2, changes.get(1).joined().size());
        assertTrue(changes.get(1).announced());
    }

    @Test
    void listenerCanCloseItsAgent() {
        Agent other = agents.start();
        CompletableFuture<Agent> agentFuture = new CompletableFuture<>();
        agentFuture.complete(agents.startAndJoin(
                other,
                builder -> builder.listener(change -> {
                    if (change.announced()) {
                        agentFuture.join().close();
                        changes.add(change);
                    }
                })));
        other.announce(new Announcement(1, "stop"));
        waitForChange(Change::announced);
        waitForMembership(List.of(other));
    }

    private void waitForChange(Predicate<Change> expected) {
        waitUntil(() -> changes.stream().anyMatch(expected));
    }
}
