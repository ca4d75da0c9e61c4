"""The kit from which lifts, piste markers and ski hills are modelled. It imports only numpy."""
