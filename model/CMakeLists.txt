settle_room(objects objects PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxhash PkgConfig::re2
            Boost::headers)
settle_room(cel cel PUBLIC settle_objects PRIVATE taocpp::pegtl PkgConfig::re2 Boost::headers)
settle_room(api api PUBLIC settle_cel PRIVATE PkgConfig::re2 Boost::headers)
settle_room(runtime runtime PUBLIC settle_api PRIVATE Threads::Threads)
settle_room(world world PUBLIC settle_runtime settle_checker PRIVATE PkgConfig::xxhash Boost::headers)
settle_apart(objects/json_text.cpp cel/parser.cpp)
