package io.ringstream.internal.produce;

import io.ringstream.internal.concurrent.EventLoop;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/** Passes senders that have new records from the publishing threads to the event loop, and tracks those with unfinished work. */
final class SenderScheduler {
    private final EventLoop loop;
    private final Runnable activationListener;
    private final Queue<PartitionSender> pendingActivations = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean isTaskScheduled = new AtomicBoolean();

    /** Confined to the event loop. */
    private final Set<PartitionSender> activeSenders = new LinkedHashSet<>();

    /** @param activationListener runs on the event loop before senders become active */
    SenderScheduler(EventLoop loop, Runnable activationListener) {
        this.loop = loop;
        this.activationListener = activationListener;
    }

    /** May be called from any thread. */
    void requestActivation(PartitionSender sender) {
        pendingActivations.add(sender);
        if (!isTaskScheduled.get() && isTaskScheduled.compareAndSet(false, true)) {
            loop.execute(this::activatePendingSenders);
        }
    }

    void activatePendingSenders() {
        isTaskScheduled.set(false);
        activationListener.run();
        // The count is fixed first, so that publishing threads cannot keep the loop from reading replies.
        for (int remaining = pendingActivations.size(); remaining > 0; remaining--) {
            PartitionSender sender = pendingActivations.remove();
            activeSenders.add(sender);
            sender.sendIfPossible();
        }
    }

    void deactivate(PartitionSender sender) {
        activeSenders.remove(sender);
    }

    boolean hasActiveSenders() {
        return !activeSenders.isEmpty();
    }

    List<PartitionSender> listActiveSenders() {
        return List.copyOf(activeSenders);
    }
}
