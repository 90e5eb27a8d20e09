package io.ringstream.membership;

import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls the listeners on {@code executor}. Changes that occur while a listener runs are coalesced into one. */
final class ListenerDispatcher {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

    private final List<Consumer<Change>> listeners;
    private final Supplier<Snapshot> snapshotSupplier;
    private final Executor executor;
    private final AtomicBoolean dispatchScheduled = new AtomicBoolean();
    private Snapshot lastSnapshot = new Snapshot(List.of(), Map.of(), Announcement.NONE);

    ListenerDispatcher(List<Consumer<Change>> listeners, Supplier<Snapshot> snapshotSupplier, Executor executor) {
        this.listeners = listeners;
        this.snapshotSupplier = snapshotSupplier;
        this.executor = executor;
    }

    void scheduleDispatch() {
        if (!listeners.isEmpty() && dispatchScheduled.compareAndSet(false, true)) {
            executor.execute(this::dispatchChange);
        }
    }

    private void dispatchChange() {
        dispatchScheduled.set(false);
        Snapshot snapshot = snapshotSupplier.get();
        if (snapshot.equals(lastSnapshot)) {
            return;
        }
        Change change = Change.between(lastSnapshot, snapshot);
        lastSnapshot = snapshot;
        for (Consumer<Change> listener : listeners) {
            try {
                listener.accept(change);
            } catch (RuntimeException | AssertionError e) {
                LOG.warn("A membership listener threw an exception; it remains registered", e);
            }
        }
    }
}
