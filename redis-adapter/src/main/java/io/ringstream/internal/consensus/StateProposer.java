package io.ringstream.internal.consensus;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.ringstream.RingstreamException;
import io.ringstream.RingstreamException.Reason;
import io.ringstream.internal.concurrent.EventLoop;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.rpc.BootstrapClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The Paxos proposer: runs this client's updates one at a time, each in as many rounds as it needs. */
final class StateProposer {
    private static final int MAX_ATTEMPTS = 100;
    private static final int BASE_BACKOFF_MILLIS = 5;
    private static final int MAX_BACKOFF_EXPONENT = 5;

    /**
     * A requested update.
     *
     * @param transition see {@link ClusterStateStore#update}
     * @param addressesToRemove the nodes that {@code transition} force-removes, which a recovery does not wait for
     */
    record Update(UnaryOperator<ClusterState> transition, Set<String> addressesToRemove) {}

    /** One attempt, counted from 0 by {@code index}, to make {@code proposal} the successor of {@code base}. */
    private record Attempt(Update update, int index, ClusterState base, ClusterState proposal) {}

    private final EventLoop loop;
    private final BootstrapClient bootstrapClient;
    private final PaxosAcceptors acceptors;
    private final StateCache cache;
    private final StateRefresher refresher;
    private final List<BiConsumer<ClusterState, ClusterState>> listeners = new ArrayList<>();
    private CompletableFuture<?> lastUpdate = Futures.completedVoid();
    private @Nullable RingstreamException quorumFailure;

    StateProposer(
            EventLoop loop,
            BootstrapClient bootstrapClient,
            PaxosAcceptors acceptors,
            StateCache cache,
            StateRefresher refresher) {
        this.loop = loop;
        this.bootstrapClient = bootstrapClient;
        this.acceptors = acceptors;
        this.cache = cache;
        this.refresher = refresher;
    }

    /** @param listener receives the base and the chosen state of each successful round */
    void addListener(BiConsumer<ClusterState, ClusterState> listener) {
        listeners.add(listener);
    }

    @Nullable
    RingstreamException getQuorumFailure() {
        return quorumFailure;
    }

    void clearQuorumFailure() {
        quorumFailure = null;
    }

    /** Runs {@code update} after all earlier ones, and returns the state that includes it. */
    CompletableFuture<ClusterState> submit(Update update) {
        var result = new CompletableFuture<ClusterState>();
        CompletableFuture<?> previousUpdate = lastUpdate;
        lastUpdate = result;
        Futures.runOnCompletion(previousUpdate, () -> loop.execute(() -> runUpdate(update, result)));
        return result;
    }

    private void runUpdate(Update update, CompletableFuture<ClusterState> result) {
        Futures.addCallbacks(Futures.invokeSafely(() -> runAttempt(update, 0)), result::complete, failure -> {
            if (failure.reason() == Reason.NO_MAJORITY) {
                quorumFailure = failure;
            }
            result.completeExceptionally(failure);
        });
    }

    private CompletableFuture<ClusterState> runAttempt(Update update, int index) {
        if (index == MAX_ATTEMPTS) {
            return failedFuture(new RingstreamException(
                    Reason.UNREACHABLE,
                    "no update of the cluster state was chosen in " + MAX_ATTEMPTS + " rounds; try again"));
        }
        ClusterState base = cache.getState();
        ClusterState unchanged = base.withVersion(base.version() + 1);
        if (base.isInitial()) {
            // Its nodes have no incarnations yet.
            // A recovery round assigns them, and the next attempt applies the update.
            return runRecoveryRound(new Attempt(update, index, base, unchanged));
        }
        ClusterState proposal = update.transition().apply(unchanged);
        return proposal.equals(unchanged)
                ? completedFuture(base)
                : runPaxosRound(new Attempt(update, index, base, proposal));
    }

    private CompletableFuture<ClusterState> runPaxosRound(Attempt attempt) {
        // A forced removal must succeed without a quorum, so it falls back to a recovery among the remaining nodes.
        boolean isForcedRemoval = !attempt.update().addressesToRemove().isEmpty();
        return Futures.recover(
                        new PaxosRound(acceptors, attempt.base()).propose(attempt.proposal()),
                        failure -> isForcedRemoval
                                ? completedFuture(new RoundResult.QuorumStateLost())
                                : failedFuture(failure))
                .thenCompose(result -> onRoundResult(attempt, result));
    }

    /** Nodes that were removed and then wiped look like nodes that lost their state, so a refresh has to rule that out. */
    private CompletableFuture<ClusterState> runRecoveryRound(Attempt attempt) {
        ClusterState base = attempt.base();
        var round = new RecoveryRound(
                bootstrapClient,
                acceptors,
                loop.getRandom(),
                base,
                attempt.update().addressesToRemove());
        return refresher
                .refresh()
                .thenCompose(current ->
                        current.version() > base.version() ? completedFuture(new RoundResult.Preempted()) : round.run())
                .thenCompose(result -> onRoundResult(attempt, result));
    }

    private CompletableFuture<ClusterState> onRoundResult(Attempt attempt, RoundResult result) {
        return switch (result) {
            case RoundResult.Chosen(ClusterState chosen) -> onChosen(attempt, chosen);
            case RoundResult.StaleBase(String address) -> retryAfter(attempt, refresher.loadState(address));
            case RoundResult.Preempted _ -> retryAfter(attempt, backOff(attempt.index()));
            case RoundResult.QuorumStateLost _ -> runRecoveryRound(attempt);
        };
    }

    private CompletableFuture<ClusterState> onChosen(Attempt attempt, ClusterState chosen) {
        clearQuorumFailure();
        cache.replaceIfNewer(chosen);
        listeners.forEach(listener -> listener.accept(attempt.base(), chosen));
        return chosen.equals(attempt.proposal())
                ? completedFuture(attempt.proposal())
                : retryAfter(attempt, Futures.completedVoid());
    }

    private CompletableFuture<ClusterState> retryAfter(Attempt attempt, CompletableFuture<Void> delay) {
        clearQuorumFailure();
        return delay.thenCompose(_ -> runAttempt(attempt.update(), attempt.index() + 1));
    }

    /** The first retry has no delay: the first rejection usually means only that this client's ballot counter was stale. */
    private CompletableFuture<Void> backOff(int attemptIndex) {
        if (attemptIndex == 0) {
            return Futures.completedVoid();
        }
        int maxDelayMillis = BASE_BACKOFF_MILLIS << Math.min(attemptIndex, MAX_BACKOFF_EXPONENT);
        return loop.sleep(1 + loop.getRandom().nextInt(maxDelayMillis));
    }
}
