package io.ringstream.internal.consensus;

import io.ringstream.internal.metadata.ClusterState;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** Holds the newest chosen state that this client knows. Only {@link #getState} may be called outside the event loop. */
final class StateCache {
    private final List<BiConsumer<ClusterState, ClusterState>> listeners = new ArrayList<>();
    private volatile ClusterState state;

    StateCache(ClusterState state) {
        this.state = state;
    }

    ClusterState getState() {
        return state;
    }

    /** Listeners receive the previous and the new state, in the order in which they were added. */
    void addListener(BiConsumer<ClusterState, ClusterState> listener) {
        listeners.add(listener);
    }

    void replaceIfNewer(ClusterState chosen) {
        if (chosen.version() > state.version()) {
            replaceState(chosen);
        }
    }

    void replaceState(ClusterState chosen) {
        ClusterState previous = state;
        state = chosen;
        listeners.forEach(listener -> listener.accept(previous, chosen));
    }
}
