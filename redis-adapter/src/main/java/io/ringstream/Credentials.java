package io.ringstream;

import org.jspecify.annotations.Nullable;

/**
 * The credentials for a Redis server.
 *
 * @param user the ACL user name, or null for the {@code default} user
 * @param password the password or token
 * @see Ringstream.Builder#credentials
 */
public record Credentials(@Nullable String user, String password) {
    /** {@return a constant that contains neither the user name nor the password} */
    @Override
    public String toString() {
        return "Credentials[hidden]";
    }
}
