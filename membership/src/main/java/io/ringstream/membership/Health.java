package io.ringstream.membership;

/** The health of a watched endpoint, as one agent sees it. */
public enum Health {
    /** The endpoint is not suspected and has not been declared down. */
    UP,
    /** This agent's probes fail, but the timeout has not expired or the fault may be local to this agent. */
    SUSPECT,
    /**
     * An agent that reaches a majority of the endpoints failed to reach this one both directly and through its peers,
     * or the status was set with {@link Agent#adopt}.
     */
    DOWN
}
