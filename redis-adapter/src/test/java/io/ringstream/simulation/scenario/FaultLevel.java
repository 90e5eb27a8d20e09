package io.ringstream.simulation.scenario;

/** The severity of a run's faults, which determines the guarantees that apply. */
public enum FaultLevel {
    /** One node fault at a time, and no agent faults: no record is lost or redelivered. */
    SINGLE,
    /** Overlapping faults, but a node loses data only while the cluster is fully replicated: no record is lost. */
    CONCURRENT,
    /** Unrestricted faults: every data loss is reported, and the cluster recovers. */
    UNBOUNDED;

    /** Returns the level of the run with {@code seed}. */
    public static FaultLevel of(long seed) {
        return seed % 4 == 0 ? SINGLE : seed % 4 == 3 ? UNBOUNDED : CONCURRENT;
    }
}
