package io.ringstream.membership;

import io.ringstream.membership.internal.timing.Timeouts;

/** A network profile, which selects an agent's timeouts. All agents of a cluster should use the same one. */
public enum Preset {
    /** For round-trip times of up to about 20 ms: one data centre, or the zones of one region. */
    LAN(1),
    /** For round-trip times of up to about 200 ms. Failure detection takes five times as long as with {@code LAN}. */
    WAN(5);

    private final int scale;

    Preset(int scale) {
        this.scale = scale;
    }

    Timeouts createTimeouts() {
        return new Timeouts(scale);
    }
}
