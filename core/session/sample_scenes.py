"""The sample scenes: each script's name in `sample_scenes`, its title, and what to do in it."""

SAMPLES = {
    "scanned_mountain": ("Scanned Mountain", "A made-up survey, built and dressed. Add a ski hill, or fly"),
    "granasen_at_night": ("Granåsen at Night", "A floodlit hill. Play the baked jump, or press Fly and jump"),
    "alpine_range": ("Alpine Range", "Sixteen kilometres of Alps, with a time trial. Press Fly"),
    "hawk_islands": ("Hawk Islands", "Islands with wind, thermals and twelve AI hawks. Press Fly"),
    "ragdoll_tumble": ("Ragdoll Tumble", "A shove down the stairs. Play it, turn the arrow, and bake again"),
    "jelly_aquarium": ("Jelly Aquarium", "Jellyfish over a seabed. Play it, or press Fly and stir them"),
    "apple_game": ("Apple Game", "Press Fly, and tilt the platform to roll the ball to each apple"),
    "cannon_course": ("Tabletop Cannon Course", "A walker under fire. Play it, or press Fly and take aim"),
    "ski_resort": ("Ski Resort", "A made-up map on a made-up mountain. Drag a run, or export a trail map"),
    "safety_net": ("Safety Net", "A crash into a net, flags in the wind, and a ball on a jelly. Play it"),
}
