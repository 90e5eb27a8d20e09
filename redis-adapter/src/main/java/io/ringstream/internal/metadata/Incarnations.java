package io.ringstream.internal.metadata;

import java.util.List;

/**
 * Reads and writes the predecessors of an incarnation. One that began with a lossless slot move starts with the initialization time
 * of each incarnation whose data it has, followed by {@code >}, as in {@code <predecessor's time>><own time>+kept++:<run id>}.
 */
public final class Incarnations {
    private static final String SEPARATOR = ">";

    private Incarnations() {}

    /**
     * Returns the prefix for an incarnation that has all the data of another.
     *
     * @param predecessor the incarnation before the slot move
     * @param isAdmitted false if the view may still list one of the predecessor's own predecessors, which are then kept
     * @return the text that precedes the new incarnation's time
     */
    public static String createSuccessorPrefix(String predecessor, boolean isAdmitted) {
        List<String> times = listTimes(predecessor);
        return (isAdmitted ? times.getLast() : String.join(SEPARATOR, times)) + SEPARATOR;
    }

    /**
     * Tests whether a node has changed its incarnation only by lossless slot moves.
     *
     * @param incarnation the node's new incarnation
     * @param previous its incarnation in the view
     * @return true if {@code previous} is a predecessor of {@code incarnation}
     */
    public static boolean isSuccessor(String incarnation, String previous) {
        List<String> times = listTimes(incarnation);
        return times.subList(0, times.size() - 1).contains(listTimes(previous).getLast());
    }

    /** The last element is the incarnation's own time. */
    private static List<String> listTimes(String incarnation) {
        return List.of(incarnation.split("[+:]", 2)[0].split(SEPARATOR, -1));
    }
}
