package io.ringstream.ring;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.util.Map;
import java.util.stream.LongStream;

/** The numeric keys from 1 to {@code count}, with methods that count their distribution and movement. */
record KeyRange(int count) {
    Map<String, Long> countByNode(Placement placement) {
        return groupByNode(streamKeys(), placement);
    }

    /** Counts the moved keys by the id of their node in {@code after}. */
    Map<String, Long> countMovedByTarget(Placement before, Placement after) {
        return groupByNode(streamMovedKeys(before, after), after);
    }

    /** Counts the moved keys by the id of their node in {@code before}. */
    Map<String, Long> countMovedBySource(Placement before, Placement after) {
        return groupByNode(streamMovedKeys(before, after), before);
    }

    long countMoved(Placement before, Placement after) {
        return streamMovedKeys(before, after).count();
    }

    private LongStream streamKeys() {
        return LongStream.rangeClosed(1, count);
    }

    private LongStream streamMovedKeys(Placement before, Placement after) {
        return streamKeys()
                .filter(key ->
                        !before.nodeFor(key).id().equals(after.nodeFor(key).id()));
    }

    private static Map<String, Long> groupByNode(LongStream keys, Placement placement) {
        return keys.mapToObj(placement::nodeFor).collect(groupingBy(Node::id, counting()));
    }
}
