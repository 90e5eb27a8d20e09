package io.ringstream.internal.rpc;

/**
 * The value of a server's marker key, without its storage format prefix. Both components are empty if the key is absent.
 *
 * @param clusterId the cluster that the server belongs to
 * @param incarnation the server's incarnation when the marker was written; create_incarnation.lua defines its format
 */
record NodeMarker(String clusterId, String incarnation) {
    static NodeMarker parse(String text) {
        String[] fields = text.split(" ", -1);
        return new NodeMarker(fields[0], fields.length > 1 ? fields[1] : "");
    }

    /** Parses the value of the marker key, which may have a storage format prefix. */
    static NodeMarker parseStoredValue(String value) {
        return parse(value.replaceFirst("^\\w*/", ""));
    }

    String format() {
        return clusterId + " " + incarnation;
    }
}
