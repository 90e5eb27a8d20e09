package io.ringstream.ring;

import java.util.List;

/** A modulo placement whose node count can only double or halve, so that a change moves half of the keys. */
final class DoublingPlacement extends ModuloPlacement {
    DoublingPlacement(List<Node> nodes) {
        super(nodes);
    }

    @Override
    public Placement withNodes(List<Node> nodes) {
        DoublingPlacement resized = new DoublingPlacement(nodes);
        int oldCount = nodes().size();
        int newCount = nodes.size();
        if (newCount != oldCount && newCount != 2 * oldCount && oldCount != 2 * newCount) {
            throw new UnsupportedChangeException("doubling can go from " + oldCount + " nodes to " + 2 * oldCount
                    + (oldCount % 2 == 0 ? " or " + oldCount / 2 : "") + ", but not to " + newCount);
        }
        for (int i = 0; i < Math.min(oldCount, newCount); i++) {
            if (!nodes.get(i).id().equals(nodes().get(i).id())) {
                throw new UnsupportedChangeException(
                        "doubling adds or removes only the second half of the node list, so "
                                + nodes().get(i).id() + " must stay at index " + i);
            }
        }
        return resized;
    }
}
