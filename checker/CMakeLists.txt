settle_room(checker . PRIVATE Boost::headers fmt::fmt PkgConfig::xxhash Threads::Threads)
settle_apart(digraph.cpp)
