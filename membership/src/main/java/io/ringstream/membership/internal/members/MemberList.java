package io.ringstream.membership.internal.members;

import io.ringstream.membership.internal.codec.FrameSender;
import io.ringstream.proto.Gossip.Frame;
import io.ringstream.proto.Gossip.Identity;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The current members, indexed by id and by address. Only {@link MemberStateMachine} modifies it. */
public final class MemberList {
    final MemberEntry self;

    private final FrameSender frameSender;
    private final NavigableMap<String, MemberEntry> byId = new TreeMap<>();
    private final Map<String, MemberEntry> byAddress = new HashMap<>();
    private long revision;

    /** Creates a list that contains only the local member. */
    public MemberList(Identity identity, Map<String, String> metadata, FrameSender frameSender) {
        this.frameSender = frameSender;
        self = new MemberEntry(identity, metadata);
        self.contacted = true;
        add(self);
    }

    /** Returns the members sorted by id, including the local member. */
    public Collection<MemberEntry> getMembers() {
        return Collections.unmodifiableCollection(byId.values());
    }

    /** Returns the number of members, including the local member. */
    public int size() {
        return byId.size();
    }

    /** Returns the other members that are not suspected, in id order starting after the local member. */
    public List<Identity> getAlivePeers() {
        List<MemberEntry> others =
                new ArrayList<>(byId.tailMap(self.getId(), false).values());
        others.addAll(byId.headMap(self.getId(), false).values());
        return others.stream()
                .filter(peer -> !peer.isSuspect())
                .map(MemberEntry::getIdentity)
                .toList();
    }

    /** Returns a counter that increases whenever a member is added or removed, or its metadata or state changes. */
    public long getRevision() {
        return revision;
    }

    /** Returns true if a member advertises {@code address}. */
    public boolean hasAddress(String address) {
        return byAddress.containsKey(address);
    }

    /**
     * Sends {@code frame} to the peers at distances 1, 2, 4, 8 and so on in id order. If each agent relays an update
     * when it first receives it, the update reaches all N members in log N hops over redundant paths. The cost is N log
     * N frames, regardless of how many agents originate it.
     */
    public void relay(Frame frame) {
        List<Identity> alivePeers = getAlivePeers();
        for (int distance = 1; distance <= alivePeers.size(); distance *= 2) {
            frameSender.send(alivePeers.get(distance - 1).getAddress(), frame);
        }
    }

    void broadcast(Frame frame) {
        for (MemberEntry peer : byId.values()) {
            if (!peer.equals(self)) {
                frameSender.send(peer.getAddress(), frame);
            }
        }
    }

    @Nullable
    MemberEntry findById(String id) {
        return byId.get(id);
    }

    @Nullable
    MemberEntry findByAddress(String address) {
        return byAddress.get(address);
    }

    void add(MemberEntry peer) {
        byId.put(peer.getId(), peer);
        byAddress.put(peer.getAddress(), peer);
        incrementRevision();
    }

    void remove(MemberEntry peer) {
        byId.remove(peer.getId());
        byAddress.remove(peer.getAddress());
        incrementRevision();
    }

    void incrementRevision() {
        revision++;
    }
}
